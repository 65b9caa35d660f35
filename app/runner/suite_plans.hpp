#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/runner/progress.hpp"
#include "scenarios/scenario.hpp"

namespace slowdiff {

// These run the harnesses, and put a plan for each benchmark in the place of a suite's command.
// They throw InputError if a harness that was named gives no benchmark.

void list_suites(std::vector<CasePlan>& plans);
// A command is a suite on both sides or on neither.
void list_suites(std::vector<CasePlan>& base, std::vector<CasePlan>& head);

// Whether listing could change it.
bool may_be_suite(const CasePlan& plan);

// Adds a note, and says it, if the case is a harness that is timed as a process. Returns
// whether it is.
bool warn_of_harness(const CasePlan& plan, Case& measured, Progress& progress);

}  // namespace slowdiff
