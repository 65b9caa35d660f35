#pragma once

#include <vector>

#include "scenarios/scenario.hpp"

namespace slowdiff {

// These run the harnesses, and put a plan for each benchmark in the place of a suite's command.
// They throw InputError if a harness that was named gives no benchmark.

void list_suites(std::vector<CasePlan>& plans);
// A command is a suite on both sides or on neither.
void list_suites(std::vector<CasePlan>& base, std::vector<CasePlan>& head);

// Whether listing could change it.
bool may_be_suite(const CasePlan& plan);

}  // namespace slowdiff
