#pragma once

#include <vector>

#include "reports/findings/causes/time_change.hpp"

namespace slowdiff {

// What the two sides' traces show of a change, largest first; nothing unless both have one.
std::vector<Finding> gpu_findings(const TimeChange& change, const Metric& metric);

}  // namespace slowdiff
