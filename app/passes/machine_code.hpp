#pragma once

#include "reports/model/report.hpp"
#include "scenarios/scenario.hpp"

namespace slowdiff {

// Gives the head's profile its `machine_code`, if the two sides differ in nothing but the programs
// and libraries that they were sampled in. Their sources are to be read first.
void compare_machine_code(const CasePlan& base_plan, const CasePlan& head_plan, const Case& base,
                          Case& head);

}  // namespace slowdiff
