#pragma once

#include <optional>
#include <vector>

#include "reports/findings/causes/trace_comparison.hpp"

namespace slowdiff {

// Of two runs of the same ranks: the one that the others now wait for, and communication that got
// slower on all. Each has its share, which its message does not tell yet.
std::vector<Finding> rank_causes(const GpuActivity& base, const GpuActivity& head,
                                 const TracedChange& change);

// Of one run: the rank that the others wait for most, if they wait for long.
std::optional<Finding> late_rank(const GpuActivity& run);

}  // namespace slowdiff
