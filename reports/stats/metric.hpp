#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/model/metric.hpp"

namespace slowdiff {

std::vector<double> samples_of(const ProcessRun& process, const Metric& metric);
std::vector<double> samples_of(const Case& measured, const Metric& metric);

// Beside each wall sample: the part of it that other programs took.
inline constexpr const char* preempted_counter = "preempted_seconds";

// What comparisons use: wall samples less their preempted part, and any other metric as it is.
std::vector<double> undisturbed_samples_of(const ProcessRun& process, const Metric& metric);

// The median with a 95% interval, from samples or else from a summary; absent if not measured.
std::optional<Estimate> estimate(const Case& measured, const Metric& metric);

// The median over the processes.
std::optional<double> first_call(const Case& measured);

// The metrics that `estimate` can give for this case.
std::vector<std::string> metrics_of(const Case& measured);

}  // namespace slowdiff
