#include "reports/compare/late_slowdown.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/compare/policy.hpp"
#include "reports/compare/verdict.hpp"
#include "reports/findings/causes/onset_finding.hpp"
#include "reports/stats/descriptive.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

std::vector<double> ratios_of(const LongPair& pair) {
  std::vector<double> ratios;
  for (std::size_t i = 0; i < pair.sides[0].seconds.size(); ++i) {
    ratios.push_back(pair.sides[1].seconds[i] / pair.sides[0].seconds[i]);
  }
  return ratios;
}

// Per call.
double mean_seconds(const Course& course, double last_step) {
  double total = 0;
  for (std::size_t i = 0; i < course.steps.size(); ++i) {
    const double next = i + 1 < course.steps.size() ? course.steps[i + 1] : last_step;
    total += course.seconds[i] * (next - course.steps[i]);
  }
  return total / (last_step - course.steps.front());
}

void judge_by_long_pairs(const PairedEvidence& evidence, CaseDiff& diff) {
  CaseDiff late{.verdict = Verdict::slower, .suspect = diff.suspect, .threshold = diff.threshold};
  Interval hull{HUGE_VAL, 0};
  std::vector<double> ratios, bases;
  for (const LongPair& pair : evidence.long_pairs) {
    const std::optional<LateChange> change = late_slowdown(pair, diff.threshold);
    if (!change) continue;
    hull = {std::min(hull.low, change->interval.low), std::max(hull.high, change->interval.high)};
    ratios.push_back(change->ratio);
    bases.push_back(change->base_seconds);
    if (!late.findings.empty()) continue;
    const auto& [base, head] = pair.sides;
    late.base_course = thinned(base);
    late.head_course = thinned(head);
    late.statistic = change->onset ? "typical" : "mean";
    if (!change->onset) continue;
    late.findings = {onset_finding(head, *change->onset, pair.unit)};
    late.notes = {fmt::format("the figures are from {0} {1:.0f} on; the first {0}s differ by {2}",
                              pair.unit, head.steps[change->first_point()],
                              format_change(*diff.ratio))};
  }
  late.ratio = median(ratios);
  late.base = median(bases);
  late.head = *late.base * *late.ratio;
  late.interval = hull;
  late.resolution = resolution_of(hull);
  late.pairs = ratios.size();
  diff = std::move(late);
}

}  // namespace

std::optional<LateChange> late_slowdown(const LongPair& pair, double threshold) {
  const std::vector<double> ratios = ratios_of(pair);
  if (ratios.size() < fewest_onset_points) return std::nullopt;
  const auto& [base, head] = pair.sides;
  LateChange change{.onset = find_onset(ratios, 1 + threshold, policy::least_paired_onset_z)};
  if (change.onset) {
    change.ratio = change.onset->after;
    change.base_seconds = median(std::span(base.seconds).subspan(change.onset->late));
  } else {
    change.base_seconds = mean_seconds(base, pair.calls);
    change.ratio = mean_seconds(head, pair.calls) / change.base_seconds;
    if (!is_too_bad_to_pass(change.ratio / std::max(1.0, median(ratios)), threshold)) return {};
  }
  const double reach =
      std::exp(2 * log_median_error(std::span(ratios).subspan(change.first_point())));
  change.interval = {change.ratio / reach, change.ratio * reach};
  if (change.ratio <= 1 + threshold || change.interval.low <= 1) return std::nullopt;
  change.is_large = change.ratio >= (pair.takes_turns ? policy::large_late_slowdown
                                                      : policy::large_unpaired_late_slowdown);
  return change;
}

bool ends_undecided(const LongPair& pair, double threshold) {
  const std::vector<double> ratios = ratios_of(pair);
  if (ratios.size() < fewest_onset_points) return true;
  if (ratios.back() <= policy::large_late_slowdown * std::max(1.0, median(ratios))) return false;
  const std::optional<LateChange> change = late_slowdown(pair, threshold);
  return !change || !change->onset;
}

LateSlowdown late_slowdown_of(const PairedEvidence& evidence, double threshold) {
  std::size_t agreeing = 0;
  bool is_large = true;
  for (const LongPair& pair : evidence.long_pairs) {
    const std::optional<LateChange> change = late_slowdown(pair, threshold);
    agreeing += change.has_value();
    if (change) is_large &= change->is_large;
  }
  const std::size_t dissenting = evidence.long_pairs.size() - agreeing;
  if (dissenting > (is_large && agreeing > 0 ? 1 : 0)) return LateSlowdown::none;
  return agreeing < (is_large ? policy::long_pairs_for_large : policy::long_pairs_for_small)
             ? LateSlowdown::needs_another_pair
             : LateSlowdown::confirmed;
}

void check_long_pairs(const PairedEvidence& evidence, CaseDiff& diff) {
  if (evidence.long_pairs.empty()) return;
  const LateSlowdown found = late_slowdown_of(evidence, diff.threshold);
  if (found == LateSlowdown::confirmed) return judge_by_long_pairs(evidence, diff);
  const LongPair& last = evidence.long_pairs.back();
  if (last.sides[0].steps.size() < fewest_onset_points) return;
  diff.base_course = thinned(last.sides[0]);
  diff.head_course = thinned(last.sides[1]);
  if (diff.verdict == Verdict::slower) return;
  if (found == LateSlowdown::none) {
    diff.notes.push_back(fmt::format("no slowdown set in during {} {}s of one process",
                                     format_count(last.calls), last.unit));
    return;
  }
  diff.verdict = Verdict::inconclusive;
  diff.unresolved = true;
  diff.reason = "the head slowed down late in a process, and measuring stopped before it was sure";
}

void check_stored_onset(const Case& base, const Case& head, const Metric& metric, CaseDiff& diff) {
  const CaseCourse before = course_of(base, metric), after = course_of(head, metric);
  if (before.course.steps.empty() || after.course.steps.empty()) return;
  if (!after.is_of_steps && !after.onset) return;
  diff.base_course = thinned(before.course);
  diff.head_course = thinned(after.course);
  if (!after.onset) return;
  // The base may have risen too.
  const double step = after.course.steps[after.onset->late];
  const auto left = static_cast<std::size_t>(
      std::ranges::count_if(before.course.steps, [=](double other) { return other >= step; }));
  const double late =
      median(std::span(before.course.seconds).last(std::max(left, fewest_onset_points / 2)));
  const double ratio = after.onset->after / late;
  if (late <= 0 || ratio < policy::large_late_slowdown) return;
  diff.findings = {onset_finding(after.course, *after.onset, after.is_of_steps ? "step" : "call")};
  if (diff.verdict == Verdict::slower || ratio <= 1 + diff.threshold) return;
  diff.verdict = Verdict::inconclusive;
  diff.unresolved |= ratio >= policy::large_unpaired_late_slowdown;
  diff.reason =
      fmt::format("late in its run the head is {} against the base; `slowdiff ab` can confirm that",
                  format_change(ratio));
}

}  // namespace slowdiff
