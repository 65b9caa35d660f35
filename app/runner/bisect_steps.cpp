#include "app/runner/bisect_steps.hpp"

#include <algorithm>
#include <cmath>

namespace slowdiff {
namespace {

bool leaks(const CaseDiff& compared) {
  return !compared.findings.empty() && compared.findings[0].kind == FindingKind::leak;
}

}  // namespace

double worsening(const CaseDiff& compared, const PairedResult& result) {
  if (!compared.ratio) return result.timed_out.contains(compared.id) ? HUGE_VAL : 1;
  return compared.metric.value_or(result.diff.metric).lower_is_better ? *compared.ratio
                                                                      : 1 / *compared.ratio;
}

std::optional<CaseDiff> slowest_case(const PairedResult& result) {
  std::optional<CaseDiff> slowest;
  const auto consider = [&](const CaseDiff& row, const std::string& id) {
    if (slowest && worsening(row, result) <= worsening(*slowest, result)) return;
    slowest = row;
    slowest->id = id;
  };
  for (const CaseDiff& compared : result.diff.cases) {
    if (compared.verdict == Verdict::slower || result.timed_out.contains(compared.id))
      consider(compared, compared.id);
  }
  if (slowest) return slowest;
  for (const CaseDiff& compared : result.diff.cases) {
    for (const CaseDiff& other : compared.metrics) {
      if (other.is_gated && other.verdict == Verdict::slower) consider(other, compared.id);
    }
  }
  return slowest;
}

// A candidate is slow if it is nearer to the bad end than to the good one, which is quicker to
// decide than a threshold that may lie close to either.
CompareOptions options_to_follow(const CaseDiff& slowest, const PairedResult& ends,
                                 CompareOptions options) {
  const auto is_its = [&](const Metric& metric) {
    return slowest.metric && metric.name == slowest.metric->name;
  };
  if (std::ranges::any_of(options.others, is_its)) options.metric = *slowest.metric;
  options.others.clear();
  options.thresholds.clear();
  options.threshold =
      leaks(slowest) ? slowest.threshold : std::min(std::sqrt(worsening(slowest, ends)) - 1, 0.5);
  return options;
}

std::string why_ends_do_not_differ(const Diff& diff) {
  const Verdict verdict = diff.verdict;
  if (verdict != Verdict::failed && std::ranges::any_of(diff.cases, &CaseDiff::suspect)) {
    return "the comparison of the ends is suspect, so it cannot show whether they differ";
  }
  if (verdict == Verdict::failed) return "an end fails, so the ends cannot be compared";
  if (verdict == Verdict::faster) return "the bad end is faster than the good end, not slower";
  if (verdict == Verdict::same) {
    return "the ends do not differ by the threshold, so there is nothing to bisect";
  }
  return "the ends do not differ measurably; a larger --budget may tell them apart";
}

BisectStep step_from(const PairedResult& measured, double threshold) {
  if (!measured.timed_out.empty()) return {.outcome = "slow", .reason = "timed out"};
  const CaseDiff compared = measured.diff.cases.empty() ? CaseDiff() : measured.diff.cases.front();
  if (!compared.ratio) {
    return {
        .outcome = "skipped",
        .reason = compared.reason.empty() ? "it lacks the case" : opening_line(compared.reason)};
  }
  return {
      .outcome = worsening(compared, measured) > 1 + threshold || leaks(compared) ? "slow" : "good",
      .ratio = compared.ratio};
}

}  // namespace slowdiff
