#pragma once

#include "probes/process/probed_process.hpp"
#include "reports/model/report.hpp"

namespace slowdiff {

// Runs the workload twice more, once sampled and once traced, each for about `seconds` and for one
// call at least. Sets the case's profile, its "syscalls" counter and the libraries that it mapped,
// and says in `unavailable` what could not be seen. No timing sample is touched.
void probe_pass(ProbeTarget target, double seconds, Case& measured);

// The second half of that, for what the two probes have found.
void record_probes(Profile profile, ProbeResult stacks, ProbeResult syscalls, Case& measured);

}  // namespace slowdiff
