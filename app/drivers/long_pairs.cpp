#include "app/drivers/long_pairs.hpp"

#include <algorithm>

#include "app/engine/record.hpp"
#include "reports/compare/late_slowdown.hpp"
#include "reports/compare/memory_growth.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"

namespace slowdiff {
namespace {

bool is_rising(const TrialSide& side, const Metric& metric, double threshold) {
  const auto rises = [&](const ProcessRun& process) {
    const std::vector<double> times = undisturbed_samples_of(process, metric);
    const std::size_t half = times.size() / 2;
    return half > 0 && median(std::span(times).last(half)) >
                           (1 + threshold) * median(std::span(times).first(half));
  };
  const auto& processes = side.measured.processes;
  return 4 * std::ranges::count_if(processes, rises) >= 3 * std::ssize(processes);
}

bool has_more_memory(const CaseDiff& verdict) {
  return std::ranges::any_of(verdict.metrics, [](const CaseDiff& other) {
    return other.metric->is(Metric::Kind::memory) && other.verdict == Verdict::slower;
  });
}

void keep_late_samples(const std::vector<LongRun>& runs, double threshold, Trial& trial) {
  const std::array earlier{trial.sides[0].measured.processes.back(),
                           trial.sides[1].measured.processes.back()};
  for (TrialSide& side : trial.sides) side.measured.processes.clear();
  for (const LongRun& run : runs) {
    const std::optional<LateChange> change = late_slowdown(run.pair, threshold);
    if (!change) continue;
    const std::size_t point = change->first_point();
    for (const int side : {0, 1}) {
      ProcessRun& late =
          trial.sides[side].measured.processes.emplace_back(run.process_from(side, point));
      late.setup = earlier[side].setup;
      late.first_call = earlier[side].first_call;
      late.peak_memory_bytes = earlier[side].peak_memory_bytes;
    }
    // A little further in, since the onset may come a little later in another process.
    const std::vector<double>& steps = run.pair.sides[1].steps;
    if (change->onset) {
      trial.calls_before_probes =
          static_cast<std::uint64_t>(steps[point + (steps.size() - point) / 10]);
    }
  }
}

}  // namespace

void LongRun::add_point(double step, const std::array<std::vector<Sample>, 2>& samples,
                        const Trial& trial, const Metric& metric) {
  constexpr double no_time = 1e-12;  // a clock that gave nothing shows no change
  for (const int side : {0, 1}) {
    const ProcessRun run = process_run({.samples = samples[side]}, {});
    const std::vector<double> times = trial.evidence.works_on_one_thread
                                          ? undisturbed_samples_of(run, metric)
                                          : samples_of(run, metric);
    pair.sides[side].steps.push_back(step);
    pair.sides[side].seconds.push_back(times.empty() ? no_time : std::max(mean(times), no_time));
  }
  pair.calls = step + static_cast<double>(calls_per_sample * samples[0].size());
  points_.push_back(samples);
}

void LongRun::add_memory(std::size_t side, const MemoryUse& use) {
  pair.peaks[side] = std::max(pair.peaks[side], static_cast<double>(use.peak_bytes));
  // A program that has ended holds nothing.
  if (use.held_bytes > 0)
    pair.resident[side].resize(pair.sides[side].steps.size(), static_cast<double>(use.held_bytes));
}

ProcessRun LongRun::process_from(std::size_t side, std::size_t point) const {
  Sampled late{.warmup_calls = static_cast<std::uint64_t>(pair.sides[side].steps[point]) - 1,
               .settled = true,
               .calls_per_sample = calls_per_sample};
  for (const auto& samples : std::span(points_).subspan(point)) {
    late.samples.insert(late.samples.end(), samples[side].begin(), samples[side].end());
  }
  return process_run(late, {});
}

bool needs_long_pair(const Trial& trial, const Metric& metric, const CaseDiff& verdict) {
  if (verdict.suspect) return false;
  const bool is_slower = trial.is_gated && verdict.verdict == Verdict::slower;
  // Once time and memory have both failed, looking for a leak is not worth a whole run of steps.
  const bool may_leak = has_more_memory(verdict) && !trial.plan().steps;
  if (trial.memory_rule() != nullptr && metric.is_clock() && (!is_slower || may_leak)) {
    return true;
  }
  if (!metric.is_clock() || !trial.is_gated) return false;
  const auto rises = [&](const TrialSide& side) {
    return is_rising(side, metric, verdict.threshold);
  };
  return verdict.verdict != Verdict::slower || std::ranges::any_of(trial.sides, rises);
}

double seconds_per_pair_of_calls(const Trial& trial) {
  return median(samples_of(trial.sides[0].measured, "wall")) +
         median(samples_of(trial.sides[1].measured, "wall"));
}

void add_long_pairs(Trial& trial, const CaseDiff& verdict, const std::function<LongRun()>& run) {
  const double threshold = verdict.threshold;
  std::vector<LongRun> runs;
  const MetricRule* memory = trial.memory_rule();
  while (late_slowdown_of(trial.evidence, threshold) == LateSlowdown::needs_another_pair ||
         (memory != nullptr &&
          memory_needs_another_pair(trial.evidence, *memory, has_more_memory(verdict)))) {
    trial.evidence.long_pairs.push_back(runs.emplace_back(run()).pair);
  }
  if (late_slowdown_of(trial.evidence, threshold) == LateSlowdown::confirmed) {
    keep_late_samples(runs, threshold, trial);
  }
}

}  // namespace slowdiff
