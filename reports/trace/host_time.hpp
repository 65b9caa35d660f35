#pragma once

#include "reports/model/gpu_activity.hpp"
#include "reports/trace/intervals.hpp"
#include "reports/trace/launches.hpp"
#include "reports/trace/trace.hpp"
#include "reports/trace/work_tally.hpp"

namespace slowdiff {

// Fills `ranges`, `idle` and `stalls`: where the host's time went, and what the host was doing
// whenever the GPU had nothing to run within `windows`. The events must be sorted.
void add_host_time(Trace& trace, const Launches& launches, const IntervalSet& windows,
                   WorkTally& work, GpuActivity& activity);

}  // namespace slowdiff
