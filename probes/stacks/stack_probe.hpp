#pragma once

#include "probes/process/probed_process.hpp"

namespace slowdiff {

// Runs the target for about `seconds`, and adds its stacks and sampled counters to `profile`. A
// worker with a `sampler_request` samples its own Python functions, which needs no permission.
ProbeResult probe_stacks(ProbeTarget target, double seconds, Profile& profile);

// Python's samplers take fewer samples a second than perf does, and so need longer than `seconds`.
double python_seconds(double seconds);
// Compacts the profile's `python_stacks`, and notes their packages and the weight of one sample.
void keep_python_stacks(double sample_seconds, Profile& profile);

// Merges equal stacks, and bounds their depth and number without losing any time: light stacks
// keep only their innermost frames, and the lightest none. The longest comes first.
std::vector<SampledStack> compact_stacks(std::vector<SampledStack> stacks);

}  // namespace slowdiff
