#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "app/engine/testbed.hpp"

namespace slowdiff {

// Drops the samples that have a throttled clock, unless all do.
KernelTimes unthrottled_times(const std::vector<double>& samples,
                              std::vector<std::optional<ThrottledClock>> clocks);

// Throws only Interrupted, and CaseEnded if a module of ours is missing.
KernelTimes time_kernels(const CasePlan& plan, std::uint64_t calls_per_sample, double seconds);

}  // namespace slowdiff
