#pragma once

#include "reports/findings/causes/explain.hpp"

// The lines behind memory, allocations and instructions.
namespace slowdiff {

// Empty where the profiles do not tell. `diff` has its figures.
std::vector<Finding> amount_causes(const ComparedCase& compared, const CaseDiff& diff);

// Gives a `leak` the line whose allocations stay.
void place_leak(const ComparedCase& compared, Finding& leak);

}  // namespace slowdiff
