#include "reports/compare/count_verdict.hpp"

#include <fmt/core.h>

#include <cmath>

#include "reports/compare/verdict.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"
#include "reports/stats/unpaired.hpp"

namespace slowdiff {
namespace {

// Two processes can agree by chance, and the length of a path moves a count a little.
constexpr double least_count_radius = 1e-4;

std::string instrument_of(const Case& measured, const Metric& metric) {
  const auto found = measured.instruments.find(metric.name);
  return found != measured.instruments.end() ? found->second : "another tool";
}

Level level_of(const Case& measured, const Metric& metric, double count) {
  const auto found = measured.summaries.find(metric.name);
  if (found == measured.summaries.end()) return {.freedom = 1};
  const auto processes =
      static_cast<double>(std::max<std::uint64_t>(found->second.count.value_or(2), 2));
  return {.error = std::abs(found->second.stddev.value_or(0)) / count / std::sqrt(processes),
          .freedom = std::max(processes - 1, 3.0)};
}

}  // namespace

CaseDiff judge_counts(const Case& base, const Case& head, const MetricRule& rule) {
  const Metric& metric = rule.metric;
  const double before = estimate(base, metric)->median, after = estimate(head, metric)->median;
  CaseDiff diff{.base = before, .head = after, .threshold = rule.threshold};
  if (instrument_of(base, metric) != instrument_of(head, metric)) {
    diff.suspect = true;
    diff.reason = fmt::format(
        "the base was counted by {}, and the head by {}; count both on one kind of machine",
        instrument_of(base, metric), instrument_of(head, metric));
    return diff;
  }
  if (before <= 0 || after <= 0) {
    diff.verdict = after > before   ? Verdict::slower
                   : after < before ? Verdict::faster
                                    : Verdict::same;
    return diff;
  }
  const Level base_level = level_of(base, metric, before),
              head_level = level_of(head, metric, after);
  const bool wanders = base_level.error > 0 || head_level.error > 0;
  const double radius = std::clamp(wanders ? welch_radius(base_level, head_level, rule.error) : 0,
                                   least_count_radius, 20.0);
  diff.ratio = after / before;
  diff.interval = {*diff.ratio / std::exp(radius), *diff.ratio * std::exp(radius)};
  diff.resolution = resolution_of(*diff.interval);
  diff.verdict = verdict_of(*diff.ratio, diff.interval, {rule.threshold, true});
  if (diff.verdict != Verdict::inconclusive) return diff;
  diff.reason = inconclusive_reason(diff, true);
  // Whoever gates a count expects it to resolve the threshold.
  diff.unresolved = *diff.resolution > rule.threshold && diff.interval->high > 1 + rule.threshold;
  if (diff.unresolved) diff.reason = "the count differs from run to run, so " + diff.reason;
  return diff;
}

}  // namespace slowdiff
