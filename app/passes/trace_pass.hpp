#pragma once

#include <optional>
#include <string>

#include "probes/process/probed_process.hpp"
#include "reports/model/report.hpp"
#include "reports/trace/trace.hpp"

namespace slowdiff {

// Makes the regions the trace's steps, and returns them. Any that hold fewer calls than the others
// are left out, so that all steps are alike.
std::vector<Region> keep_timed_work(Trace& trace, const std::vector<Region>& regions);

// Runs a workload briefly under the tracers, and counts what it launches in its timed regions.
// Fills `measured.gpu`, or `unavailable["gpu"]` with the reason, or neither if the workload uses
// neither CUDA nor NVTX. Throws only Interrupted: nothing that goes wrong here voids the timing.
void trace_pass(const ProbeTarget& target, const std::optional<std::string>& timeline_path,
                Case& measured);

}  // namespace slowdiff
