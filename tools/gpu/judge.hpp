// What gpu-check expects of a measured case. Each function gives what is wrong, if anything.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/model/report.hpp"

namespace slowdiff::gpu_check {

using Faults = std::vector<std::string>;

// Seconds per call, by four instruments.
struct Times {
  std::optional<double> launch, wall, events, cupti;
};

Times times_of(const Case& measured);

// Some cases must fail or be skipped; the others need every figure and the known launch counts.
Faults judge_outcome(const Case& measured);

// Whether the instruments agree. A `device_bound` case keeps the GPU busy from event to event.
Faults judge_times(const Times& times, bool device_bound);

// For a trace of torch_steps.py.
Faults judge_torch_trace(const Case& traced);

}  // namespace slowdiff::gpu_check
