#pragma once

#include "scenarios/scenario.hpp"
#include "support/secrets.hpp"

namespace slowdiff {

// These add to known_secrets().
void learn_secrets(const Argv& command);
void learn_secrets(const CasePlan& plan);

}  // namespace slowdiff
