#include "reports/compare/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/compare/policy.hpp"
#include "reports/model/metric_rows.hpp"
#include "support/units.hpp"

namespace slowdiff {

Verdict verdict_of(double ratio, const std::optional<Interval>& interval, const VerdictRule& rule) {
  if (!interval) return Verdict::inconclusive;
  // Symmetric in the ratio, so that swapping the sides swaps the verdict.
  const double above = 1 + rule.threshold;
  const double below = 1 / above;
  const bool grew = interval->low > above || (rule.is_final && interval->low > 1 && ratio > above);
  const bool shrank =
      interval->high < below || (rule.is_final && interval->high < 1 && ratio < below);
  if (grew || shrank) return grew == rule.lower_is_better ? Verdict::slower : Verdict::faster;
  return interval->low >= below && interval->high <= above ? Verdict::same : Verdict::inconclusive;
}

bool is_too_bad_to_pass(double worsening, double threshold) {
  return worsening > 1 + std::max(policy::least_unresolved_change, 2 * threshold);
}

double resolution_of(const Interval& interval) {
  return std::sqrt(interval.high / interval.low) - 1;
}

std::string inconclusive_reason(const CaseDiff& diff, bool lower_is_better) {
  if (!diff.resolution) return "too few runs for an interval";
  const double worst = lower_is_better ? diff.interval->high : 1 / diff.interval->low;
  const std::string unseen =
      worst > 1 + diff.threshold
          ? fmt::format("; a slowdown of up to {} is not ruled out", format_change(worst))
          : "";
  if (*diff.resolution < diff.threshold) return "the interval reaches past the threshold" + unseen;
  return fmt::format("only a change of {:.{}f}% or more could be resolved{}",
                     100 * *diff.resolution, *diff.resolution < 0.1 ? 1 : 0, unseen);
}

Verdict overall_verdict(const std::vector<CaseDiff>& cases) {
  const auto any = [&](auto holds) {
    return std::ranges::any_of(cases, [&](const CaseDiff& one) {
      return holds(one) || std::ranges::any_of(one.metrics, [&](const CaseDiff& other) {
               return (stands_apart(other) || (other.is_gated && other.is_asked_for)) &&
                      holds(other);
             });
    });
  };
  const auto any_is = [&](Verdict verdict) {
    return any([=](const CaseDiff& diff) { return diff.verdict == verdict; });
  };
  if (any_is(Verdict::slower)) return Verdict::slower;
  if (any_is(Verdict::failed)) return Verdict::failed;
  if (any([](const CaseDiff& diff) { return diff.lost || diff.unresolved; }) ||
      any_is(Verdict::removed)) {
    return Verdict::inconclusive;
  }
  if (any_is(Verdict::faster)) return Verdict::faster;
  if (any_is(Verdict::inconclusive) || !any_is(Verdict::same)) return Verdict::inconclusive;
  return Verdict::same;
}

}  // namespace slowdiff
