#include "app/runner/bisect_steps.hpp"

#include <algorithm>
#include <cmath>

namespace slowdiff {

double worsening(const CaseDiff& compared, const PairedResult& result) {
  if (!compared.ratio) return result.timed_out.contains(compared.id) ? HUGE_VAL : 1;
  return result.diff.metric.lower_is_better ? *compared.ratio : 1 / *compared.ratio;
}

const CaseDiff* slowest_case(const PairedResult& result) {
  const CaseDiff* slowest = nullptr;
  for (const CaseDiff& compared : result.diff.cases) {
    if (compared.verdict != Verdict::slower && !result.timed_out.contains(compared.id)) continue;
    if (slowest == nullptr || worsening(compared, result) > worsening(*slowest, result)) {
      slowest = &compared;
    }
  }
  return slowest;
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

double halfway_threshold(double ends_worsening) {
  return std::min(std::sqrt(ends_worsening) - 1, 0.5);
}

BisectStep step_from(const PairedResult& measured, double threshold) {
  if (!measured.timed_out.empty()) return {.outcome = "slow", .reason = "timed out"};
  const CaseDiff compared = measured.diff.cases.empty() ? CaseDiff() : measured.diff.cases.front();
  if (!compared.ratio) {
    return {
        .outcome = "skipped",
        .reason = compared.reason.empty() ? "it lacks the case" : opening_line(compared.reason)};
  }
  return {.outcome = worsening(compared, measured) > 1 + threshold ? "slow" : "good",
          .ratio = compared.ratio};
}

}  // namespace slowdiff
