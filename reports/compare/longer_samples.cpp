#include "reports/compare/longer_samples.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "reports/compare/policy.hpp"
#include "reports/stats/descriptive.hpp"

namespace slowdiff {

LongerSamples compare_longer_samples(const CaseDiff& judged, std::span<const double> ratios) {
  const bool is_change = judged.verdict == Verdict::slower || judged.verdict == Verdict::faster;
  if (ratios.size() < (is_change ? 2 : 1)) return LongerSamples::undecided;
  std::vector<double> gaps;
  for (const double ratio : ratios) gaps.push_back(std::log(ratio / *judged.ratio));
  const auto [least, most] = std::ranges::minmax(gaps);
  const double tolerance =
      std::max(std::abs(std::log(*judged.ratio)) / 3, std::log1p(judged.threshold));
  if (least * most <= 0 || std::abs(median(gaps)) <= tolerance) return LongerSamples::agree;
  const bool is_wide =
      std::min(std::abs(least), std::abs(most)) > std::log(policy::wide_disagreement_factor);
  return gaps.size() >= (is_wide ? policy::pairs_to_disagree_widely : policy::pairs_to_disagree)
             ? LongerSamples::disagree
             : LongerSamples::undecided;
}

}  // namespace slowdiff
