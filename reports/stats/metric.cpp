#include "reports/stats/metric.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "reports/stats/descriptive.hpp"

namespace slowdiff {
namespace {

std::optional<Interval> interval_around(double centre, double deviation, std::size_t count) {
  if (count < 2) return std::nullopt;
  const auto n = static_cast<double>(count);
  const double radius = student_quantile(0.975, n - 1) * deviation / std::sqrt(n);
  // On a log scale where it can be, since times are positive and skewed.
  if (centre <= 0) return Interval{centre - radius, centre + radius};
  const double factor = std::exp(std::min(radius / centre, 10.0));
  return Interval{centre / factor, centre * factor};
}

// Processes are the unit of replication; one alone has only its samples to go by.
Estimate estimate_from_samples(const Case& measured, const Metric& metric,
                               const std::vector<double>& all) {
  std::vector<double> medians;
  for (const ProcessRun& process : measured.processes) {
    const auto samples = samples_of(process, metric);
    if (!samples.empty()) medians.push_back(median(samples));
  }
  const std::vector<double>& units = medians.size() > 1 ? medians : all;
  // A median is 1.25 times as uncertain as a mean. With few units the robust spread is erratic.
  const double deviation =
      units.size() < 5 ? standard_deviation(units) : 1.25 * robust_deviation(units);
  const double centre = median(all);
  return {centre, interval_around(centre, deviation, units.size())};
}

}  // namespace

std::vector<double> samples_of(const ProcessRun& process, const Metric& metric) {
  if (metric.is_clock()) return process.*metric.traits.times;
  if (const auto found = process.counter_samples.find(metric.name);
      found != process.counter_samples.end()) {
    return found->second;
  }
  if (metric.is(Metric::Kind::memory) && process.peak_memory_bytes) {
    return {static_cast<double>(process.early_peak_bytes.value_or(*process.peak_memory_bytes))};
  }
  if (metric.is(Metric::Kind::setup) && process.setup) return {*process.setup};
  if (metric.is(Metric::Kind::first_call) && process.first_call) return {*process.first_call};
  return {};
}

std::vector<double> samples_of(const Case& measured, const Metric& metric) {
  std::vector<double> all;
  for (const ProcessRun& process : measured.processes) {
    const auto samples = samples_of(process, metric);
    all.insert(all.end(), samples.begin(), samples.end());
  }
  return all;
}

std::vector<double> undisturbed_samples_of(const ProcessRun& process, const Metric& metric) {
  std::vector<double> samples = samples_of(process, metric);
  const auto preempted = process.counter_samples.find(preempted_counter);
  if (metric.is(Metric::Kind::wall) && preempted != process.counter_samples.end() &&
      preempted->second.size() == samples.size()) {
    for (std::size_t i = 0; i < samples.size(); ++i) {
      if (preempted->second[i] < samples[i]) samples[i] -= preempted->second[i];
    }
  }
  return samples;
}

std::optional<Estimate> estimate(const Case& measured, const Metric& metric) {
  if (const auto all = samples_of(measured, metric); !all.empty()) {
    return estimate_from_samples(measured, metric, all);
  }
  if (const auto found = measured.summaries.find(metric.name); found != measured.summaries.end()) {
    const SampleSummary& summary = found->second;
    if (const auto centre = summary.median ? summary.median : summary.mean) {
      if (!summary.stddev) return Estimate{*centre};
      return Estimate{*centre,
                      interval_around(*centre, *summary.stddev, summary.count.value_or(0))};
    }
  }
  if (!metric.is_clock() && measured.counters.contains(metric.name)) {
    return Estimate{measured.counters.at(metric.name)};
  }
  if (metric.is(Metric::Kind::wall)) return measured.seconds;
  if (metric.is(Metric::Kind::gpu) && measured.gpu && measured.gpu->kernel_count > 0) {
    const auto calls = static_cast<double>(std::max<std::uint64_t>(measured.gpu->calls, 1));
    return Estimate{(measured.gpu->kernel_seconds + measured.gpu->copy_seconds) / calls};
  }
  if (metric.is(Metric::Kind::kernel) && measured.gpu && measured.gpu->has_device_events &&
      measured.gpu->calls > 0 && !measured.unavailable.contains("kernel")) {
    return Estimate{measured.gpu->busy_seconds / static_cast<double>(measured.gpu->calls)};
  }
  return std::nullopt;
}

std::optional<double> first_call(const Case& measured) {
  std::vector<double> values;
  for (const ProcessRun& process : measured.processes) {
    if (process.first_call) values.push_back(*process.first_call);
  }
  return values.empty() ? std::nullopt : std::optional(median(values));
}

std::vector<std::string> metrics_of(const Case& measured) {
  std::set<std::string> names;
  for (std::string& name : named_metrics()) names.insert(std::move(name));
  for (const auto& [name, value] : measured.counters) names.insert(name);
  for (const auto& [name, summary] : measured.summaries) names.insert(name);
  for (const ProcessRun& process : measured.processes) {
    for (const auto& [name, samples] : process.counter_samples) names.insert(name);
  }
  for (const char* hidden : {preempted_counter, "setup", "first_call"}) names.erase(hidden);
  std::erase_if(names, [&](const std::string& name) { return !estimate(measured, name); });
  return {names.begin(), names.end()};
}

}  // namespace slowdiff
