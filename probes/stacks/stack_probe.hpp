#pragma once

#include "probes/process/probed_process.hpp"

namespace slowdiff {

// Runs the target for about `seconds`, and adds its stacks and sampled counters to `profile`. A
// Python worker samples its own functions, which needs no perf events.
ProbeResult probe_stacks(ProbeTarget target, double seconds, Profile& profile);

// Merges equal stacks, and bounds their depth and number without losing any time: light stacks
// keep only their innermost frames, and the lightest none. The longest comes first.
std::vector<SampledStack> compact_stacks(std::vector<SampledStack> stacks);

}  // namespace slowdiff
