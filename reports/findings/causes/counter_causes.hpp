#pragma once

#include <vector>

#include "reports/model/report.hpp"

namespace slowdiff {

// The profiler's counters that can account for a kernel's change in time, the weightiest first. One
// that moved too little for that, or the other way, is no cause.
std::vector<Finding> counter_causes(const Case& base, const Case& head, double base_seconds,
                                    double head_seconds);

}  // namespace slowdiff
