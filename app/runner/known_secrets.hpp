#pragma once

#include "scenarios/scenario.hpp"
#include "support/secrets.hpp"

namespace slowdiff {

// The secrets that this process has been given, starting with its own environment. There is one
// set, as there is one standard error: any message may repeat what a program said.
Secrets& known_secrets();

void learn_secrets(const Argv& command);
void learn_secrets(const CasePlan& plan);

}  // namespace slowdiff
