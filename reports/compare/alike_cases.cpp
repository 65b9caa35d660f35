#include "reports/compare/alike_cases.hpp"

#include <fmt/core.h>

#include <cmath>

#include "reports/model/tools.hpp"
#include "reports/model/trace_names.hpp"
#include "reports/stats/metric.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

using Timing = Basis::Timing;

// On a log scale: a change this near to the thread count is taken for the harness's doing.
constexpr double most_scale_mismatch = 0.2;

// The two figures do not measure the same thing, so the case was not compared.
void withdraw(CaseDiff& diff, std::string reason) {
  diff.verdict = Verdict::inconclusive;
  diff.suspect = true;
  diff.unresolved = false;
  diff.reason = std::move(reason);
}

template <class Change>
void for_each_series(Case& measured, const Metric& metric, Change change) {
  for (ProcessRun& process : measured.processes) {
    if (metric.is_clock()) {
      change(process.*metric.traits.times);
    } else if (process.counter_samples.contains(metric.name)) {
      change(process.counter_samples[metric.name]);
    }
  }
}

void replace_figure(Case& measured, const Metric& metric, const SampleSummary& summary) {
  for_each_series(measured, metric, [](std::vector<double>& samples) { samples.clear(); });
  measured.summaries[metric.name] = summary;
  if (metric.is(Metric::Kind::wall)) measured.seconds = estimate(measured, metric);
}

void scale_figure(Case& measured, const Metric& metric, double factor) {
  for_each_series(measured, metric, [&](std::vector<double>& samples) {
    for (double& sample : samples) sample *= factor;
  });
  if (const auto found = measured.summaries.find(metric.name); found != measured.summaries.end()) {
    auto& [median, mean, stddev, min, max, lower, upper, count, calls] = found->second;
    for (auto* figure : {&median, &mean, &stddev, &min, &max, &lower, &upper}) {
      if (*figure) **figure *= factor;
    }
  }
  if (measured.counters.contains(metric.name)) measured.counters[metric.name] *= factor;
  if (metric.is(Metric::Kind::wall)) measured.seconds = estimate(measured, metric);
}

// A throughput is that of all threads together, and a single shot is cold.
bool differ_in_mode(const Case& base, const Case& head, const char* param) {
  if (param == nullptr) return false;
  const auto before = base.params.find(param), after = head.params.find(param);
  return before != base.params.end() && after != head.params.end() &&
         before->second != after->second;
}

void note_step_counts(const Case& base, const Case& head, CaseDiff& diff) {
  const auto steps = [](const Case& measured) {
    if (!measured.gpu || measured.scenario != trace_scenario) return std::uint64_t{0};
    return measured.gpu->calls / std::max<std::size_t>(1, measured.gpu->ranks.size());
  };
  if (std::min(steps(base), steps(head)) < 2 || steps(base) == steps(head)) return;
  diff.notes.push_back(fmt::format("times are per step; the base has {} steps and the head {}",
                                   steps(base), steps(head)));
}

}  // namespace

AlikeCases::AlikeCases(Source base, Source head, const Metric& metric)
    : metric_(metric),
      base_{base.report, base.measured, "base", basis_of(base.report, base.measured, metric)},
      head_{head.report, head.measured, "head", basis_of(head.report, head.measured, metric)} {
  match_timing(base_, head_);
  match_timing(head_, base_);
  match_statistic(base_, head_);
  match_statistic(head_, base_);
  match_scale();
  match_peaks(base_, head_);
  match_peaks(head_, base_);
  hide_unrelated_cpu_time(base_);
  hide_unrelated_cpu_time(head_);
}

// nvbench's cold time comes with the others, which a state may have alone.
void AlikeCases::match_timing(const Side& lacking, Side& other) {
  const Timing wanted = lacking.basis.timing;
  if (other.basis.timing != Timing::usual || !tool_of(other.report).times_gpu_cold) return;
  const Case& cold = other.original;
  if (wanted == Timing::gpu_batch && cold.counters.contains("batch_seconds")) {
    replace_figure(other.edit(), metric_, {.mean = cold.counters.at("batch_seconds")});
  } else if (wanted == Timing::host_only && cold.summaries.contains("cpu")) {
    replace_figure(other.edit(), metric_, cold.summaries.at("cpu"));
  } else {
    return;
  }
  other.basis.timing = wanted;
  other.basis.is_mean = !other.current().summaries.at(metric_.name).median;
  notes_.push_back(
      fmt::format("the {} has only {}, so that is compared", lacking.name, describe(wanted)));
}

void AlikeCases::match_statistic(const Side& lacking, Side& other) {
  if (!lacking.basis.is_mean || other.basis.is_mean) return;
  const std::optional<SampleSummary> mean = mean_of(other.current(), metric_);
  if (!mean) return;
  replace_figure(other.edit(), metric_, *mean);
  other.basis.is_mean = true;
  notes_.push_back(fmt::format("the {} keeps no median, so means are compared", lacking.name));
}

// An older report has only the peak at the end of each process.
void AlikeCases::match_peaks(const Side& lacking, Side& other) {
  const auto has_early_peaks = [](const Side& side) {
    return !side.original.processes.empty() && side.original.processes[0].early_peak_bytes;
  };
  if (!metric_.is(Metric::Kind::memory) || has_early_peaks(lacking) || !has_early_peaks(other))
    return;
  for (ProcessRun& process : other.edit().processes) process.early_peak_bytes.reset();
}

void AlikeCases::match_scale() {
  const auto &from = base_.basis.scale, &to = head_.basis.scale;
  const bool are_comparable = base_.report.source == head_.report.source &&
                              harness_version(base_.report) != harness_version(head_.report);
  if (!are_comparable || !from || !to || from == to) return;
  const double threads = harness_threads(base_.report, base_.original);
  const bool grows = *from > *to;
  scale_figure(base_.edit(), metric_, grows ? threads : 1 / threads);
  notes_.push_back(
      fmt::format("{}'s versions ({} and {}) count threads differently, so the base is {} by {}",
                  head_.report.source, harness_version(base_.report), harness_version(head_.report),
                  grows ? "multiplied" : "divided", threads));
}

// Causes are found by splitting a time into CPU time and waiting. That fails for a time that the
// benchmark took itself or that is the GPU's, and where threads' times were summed or divided.
void AlikeCases::hide_unrelated_cpu_time(Side& side) const {
  const bool is_unrelated = tool_of(side.report).times_gpu_cold ||
                            harness_threads(side.report, side.original) > 1 ||
                            side.original.own_clock;
  if (!is_unrelated || metric_.is(Metric::Kind::cpu)) return;
  Case& measured = side.edit();
  measured.summaries.erase("cpu");
  for (ProcessRun& process : measured.processes) process.cpu_samples.clear();
}

void AlikeCases::qualify(CaseDiff& diff) const {
  diff.notes.insert(diff.notes.end(), notes_.begin(), notes_.end());
  doubt_trace(head_, base_, Verdict::faster, diff);
  doubt_trace(base_, head_, Verdict::slower, diff);
  doubt_scale(diff);
  note_step_counts(base_.original, head_.original, diff);
  const bool is_one_tool = base_.report.source == head_.report.source;
  if (base_.basis.is_mean != head_.basis.is_mean && is_one_tool) {
    withdraw(diff, "one side keeps only a mean, and the other only a median");
  }
  if (const ToolTraits& tool = tool_of(head_.report);
      differ_in_mode(base_.original, head_.original, tool.mode_param)) {
    withdraw(diff, fmt::format("{} ran the two sides in different modes; run both with the same {}",
                               head_.report.source, tool.mode_flag));
  }
  if (base_.original.steps.empty() != head_.original.steps.empty()) {
    withdraw(diff, "only one side was measured with --steps; record both alike");
  }
  const bool are_traces =
      base_.original.scenario == trace_scenario && head_.original.scenario == trace_scenario;
  if (base_.basis.timing != head_.basis.timing && (are_traces || is_one_tool)) {
    withdraw(diff, fmt::format("the base's figure is {} and the head's {}; record both alike",
                               describe(base_.basis.timing), describe(head_.basis.timing)));
  }
}

// For what match_scale could not be sure of.
void AlikeCases::doubt_scale(CaseDiff& diff) const {
  const double threads = harness_threads(head_.report, head_.original);
  const std::string before = harness_version(base_.report), after = harness_version(head_.report);
  if (threads == 1 || before == after || !diff.ratio) return;
  if (base_.basis.scale && head_.basis.scale && !metric_.is(Metric::Kind::cpu)) return;
  if (std::abs(std::abs(std::log(*diff.ratio)) - std::log(threads)) > most_scale_mismatch) return;
  withdraw(diff, fmt::format("the change equals the count of threads, which {}'s "
                             "versions ({} and {}) may treat differently; build both with one",
                             head_.report.source, before, after));
}

// A side that lacks records looks faster than it was.
void AlikeCases::doubt_trace(const Side& side, const Side& other, Verdict flattering,
                             CaseDiff& diff) const {
  const std::optional<GpuActivity>&gpu = side.original.gpu, &other_gpu = other.original.gpu;
  if (!gpu) return;
  const bool matters = is_from_trace(side.original, metric_);
  std::string doubt;
  if (!gpu->incomplete.empty()) {
    doubt = fmt::format("the {}'s trace is incomplete: {}", side.name, gpu->incomplete.front());
  } else if (matters && !gpu->has_device_events && other_gpu && other_gpu->has_device_events) {
    doubt = fmt::format("the {}'s trace may be incomplete: only the {}'s has GPU records",
                        side.name, other.name);
  } else {
    return;
  }
  if (matters && (diff.verdict == flattering || diff.verdict == Verdict::same ||
                  diff.verdict == Verdict::inconclusive)) {
    withdraw(diff, doubt + "; record it again");
  } else {
    diff.notes.push_back(std::move(doubt));
  }
}

std::optional<std::string> why_unknown(const Report& report, const Case& measured,
                                       const Metric& metric) {
  const auto found = measured.unavailable.find(metric.name);
  if ((tool_of(report).is_ours && !metric.is(Metric::Kind::kernel)) ||
      found == measured.unavailable.end())
    return std::nullopt;
  return found->second;
}

bool was_stopped_by_error(const Report& report, const Case& measured) {
  const char* start = tool_of(report).error_skip_start;
  return start != nullptr && measured.reason.starts_with(start);
}

}  // namespace slowdiff
