#include "reports/compare/stored_verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/compare/verdict.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"

namespace slowdiff {
namespace {

constexpr double suite_error = 0.05;

// Standard deviations of the log of a ratio or a time; docs/statistics.md gives their grounds.
constexpr double own_drift = 0.015;
constexpr double imported_drift = 0.035;
constexpr double summary_doubt = 0.015;
constexpr double lone_sample_doubt = 0.07;

// One side's centre, and how far chance may have moved its log.
struct Level {
  double centre = 0;
  double error = 0;
  double freedom = 1000;
  double doubt = 0;  // assumed, where the data cannot tell
  const char* doubt_reason = nullptr;
};

// Yuen's standard error: a fifth at each end is drawn in, so that an odd one out does not hide a
// change that all the others show.
void set_error(Level& level, std::vector<double> units, bool robust) {
  for (double& unit : units) unit = std::log(std::max(unit, level.centre * 1e-3));
  std::sort(units.begin(), units.end());
  const std::size_t count = units.size();
  const std::size_t trimmed = robust && count > 5 ? (count + 2) / 5 : 0;
  const double least = units[trimmed];
  const double most = units[count - 1 - trimmed];
  for (double& unit : units) unit = std::clamp(unit, least, most);
  const auto kept = static_cast<double>(count - 2 * trimmed);
  level.error =
      standard_deviation(units) * std::sqrt(static_cast<double>(count - 1) / (kept * (kept - 1)));
  level.freedom = kept - 1;
}

Level level_of_summary(const SampleSummary& summary, double centre) {
  Level level{
      .centre = centre, .doubt = summary_doubt, .doubt_reason = "only summaries were stored"};
  std::optional<double> deviation = summary.stddev;
  if (summary.lower_quartile && summary.upper_quartile) {
    deviation = (*summary.upper_quartile - *summary.lower_quartile) / 1.349;
  }
  if (!deviation || summary.count == 1 || centre <= 0) {
    level.doubt = lone_sample_doubt;
    return level;
  }
  // Samples in one process are correlated, so thousands say little more than tens.
  const auto count =
      static_cast<double>(std::clamp<std::uint64_t>(summary.count.value_or(3), 2, 30));
  level.error = 1.25 * std::min(std::abs(*deviation) / centre, 2.0) / std::sqrt(count);
  level.freedom = std::max(count - 1, 4.0);
  return level;
}

struct Side {
  std::vector<std::vector<double>> processes;
  std::vector<double> all;

  Side(const Case& measured, const std::string& metric) {
    for (const ProcessRun& process : measured.processes) {
      auto samples = undisturbed_samples_of(process, metric);
      all.insert(all.end(), samples.begin(), samples.end());
      if (!samples.empty()) processes.push_back(std::move(samples));
    }
  }

  // Processes are the unit of replication; with too few, only the samples are left to go by.
  Level level(bool by_mean) const {
    const auto centre_of = by_mean ? mean : median;
    Level level{.centre = centre_of(all)};
    std::vector<double> units;
    for (const auto& samples : processes) units.push_back(centre_of(samples));
    if (units.size() < 3) units = all;
    if (units.size() > 1 && level.centre > 0) {
      set_error(level, units, !by_mean);
    } else {
      level.doubt = lone_sample_doubt;
      level.doubt_reason = "only one sample was stored";
    }
    // Two or three samples give so loose a bound that the allowance for one is tighter.
    if (units.size() <= 3 && processes.size() < 3 && level.error > 0) {
      level.doubt = std::max(level.error, lone_sample_doubt / 2);
      level.doubt_reason = "only two or three samples were stored";
      level.error = 0;
    }
    return level;
  }
};

Level level_of(const Case& measured, const Side& side, const std::string& metric) {
  if (!side.all.empty()) return side.level(false);
  const double centre = estimate(measured, metric)->median;
  const auto summary = measured.summaries.find(metric);
  return level_of_summary(summary != measured.summaries.end() ? summary->second : SampleSummary(),
                          centre);
}

std::optional<double> reference_time(const Case& measured, const char* kind) {
  std::vector<double> times;
  for (const ProcessRun& process : measured.processes) {
    const auto found = process.references.find(kind);
    if (found != process.references.end() && found->second > 0) times.push_back(found->second);
  }
  return times.empty() ? std::nullopt : std::optional(median(times));
}

// The logs of the least and the most that the machine itself slowed, as its references tell. Which
// of them a case follows is unknown, so the interval must reach both; 0 stands for neither.
Interval machine_drift(const Case& base, const Case& head) {
  Interval drift;
  for (const char* kind : {"compute", "memory"}) {
    const auto before = reference_time(base, kind);
    const auto after = reference_time(head, kind);
    if (!before || !after) continue;
    drift.low = std::min(drift.low, std::log(*after / *before));
    drift.high = std::max(drift.high, std::log(*after / *before));
  }
  return drift;
}

bool depends_on_speed(const std::string& metric) {
  return metric == "wall" || metric == "cpu" || metric == "gpu" || metric == "launch" ||
         metric.ends_with("seconds") || !lower_is_better(metric);
}

// Welch's interval, with what is assumed rather than measured added in quadrature.
double log_radius(const Level& base, const Level& head, double drift, double error) {
  const double base_variance = base.error * base.error;
  const double head_variance = head.error * head.error;
  const double variance = base_variance + head_variance;
  double measured = 0;
  if (variance > 1e-24) {
    const double freedom = variance * variance /
                           (base_variance * base_variance / base.freedom +
                            head_variance * head_variance / head.freedom);
    measured = student_quantile(1 - error / 2, std::floor(freedom + 1e-9)) * std::sqrt(variance);
  }
  const double assumed = normal_quantile(1 - error / 2) * std::hypot(drift, base.doubt, head.doubt);
  return std::min(std::hypot(measured, assumed), 20.0);
}

CaseDiff judge_levels(const Level& base, const Level& head, const Interval& machine,
                      const StoredRule& rule) {
  const bool lower = lower_is_better(rule.metric);
  const double drift = !depends_on_speed(rule.metric) ? 0
                       : rule.imported                ? imported_drift
                                                      : own_drift;
  const double radius =
      log_radius(base, head, drift, suite_error / static_cast<double>(rule.cases_in_suite));
  const double ratio = head.centre / base.centre;
  const Interval shift = lower ? machine : Interval{-machine.high, -machine.low};
  const Interval interval{ratio * std::exp(-radius - shift.high),
                          ratio * std::exp(radius - shift.low)};
  return {.verdict = verdict_of(ratio, interval, {rule.threshold, lower}),
          .base = base.centre,
          .head = head.centre,
          .ratio = ratio,
          .interval = interval,
          .threshold = rule.threshold,
          .resolution = resolution_of(interval)};
}

CaseDiff judge_with_zero(double base, double head, const StoredRule& rule) {
  CaseDiff diff{.base = base, .head = head, .threshold = rule.threshold};
  diff.reason = fmt::format("the {}'s median is {:g}, so there is no ratio",
                            base <= 0 ? "base" : "head", base <= 0 ? base : head);
  // A time of zero is a failure to measure. A count of zero is a fact.
  if (depends_on_speed(rule.metric)) return diff;
  if (base == head) diff.verdict = Verdict::same;
  if (std::abs(head - base) >= 1) diff.verdict = head > base ? Verdict::slower : Verdict::faster;
  return diff;
}

void note_preemption(const Case& measured, const char* side, double centre, CaseDiff& diff) {
  const auto raw = samples_of(measured, "wall");
  if (raw.empty() || median(raw) < 1.05 * centre) return;
  diff.notes.push_back(
      fmt::format("other programs took {:.0f}% of the {}'s time, which is left out",
                  100 * (1 - centre / median(raw)), side));
}

}  // namespace

CaseDiff judge_stored(const Case& base, const Case& head, const StoredRule& rule) {
  const Side base_side(base, rule.metric);
  const Side head_side(head, rule.metric);
  const Level base_level = level_of(base, base_side, rule.metric);
  const Level head_level = level_of(head, head_side, rule.metric);
  if (base_level.centre <= 0 || head_level.centre <= 0) {
    return judge_with_zero(base_level.centre, head_level.centre, rule);
  }

  const bool follows_machine = depends_on_speed(rule.metric) && rule.metric != "gpu";
  const Interval machine = follows_machine ? machine_drift(base, head) : Interval();
  CaseDiff diff = judge_levels(base_level, head_level, machine, rule);
  if (diff.verdict != Verdict::slower &&
      std::min(base_side.all.size(), head_side.all.size()) >= 40) {
    CaseDiff by_mean = judge_levels(base_side.level(true), head_side.level(true), machine, rule);
    // A stored mean also moves with bursts of noise, so it must clear the threshold wholly.
    const VerdictRule strictly{rule.threshold, lower_is_better(rule.metric), false};
    if (verdict_of(*by_mean.ratio, by_mean.interval, strictly) == Verdict::slower) {
      diff = std::move(by_mean);
      diff.statistic = "mean";
    }
  }

  if (diff.verdict == Verdict::inconclusive) diff.reason = inconclusive_reason(diff);
  if (const char* why =
          base_level.doubt > head_level.doubt ? base_level.doubt_reason : head_level.doubt_reason) {
    diff.notes.push_back(fmt::format("{}, so the interval is wider", why));
  }
  if (rule.metric == "wall" && diff.statistic == "typical") {
    note_preemption(base, "base", base_level.centre, diff);
    note_preemption(head, "head", head_level.centre, diff);
  }
  return diff;
}

std::string imported_allowance_note() {
  return fmt::format(
      "Imported files do not show how the machine drifted between the runs, so each interval "
      "allows for a drift of {:g}% (one standard deviation).",
      100 * imported_drift);
}

}  // namespace slowdiff
