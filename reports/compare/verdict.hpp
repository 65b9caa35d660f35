#pragma once

#include <optional>

#include "reports/model/diff.hpp"

namespace slowdiff {

// The one rule by which diff, ab and bisect turn an interval into a verdict.
struct VerdictRule {
  double threshold = 0.05;
  bool lower_is_better = true;
  // Once no more can be measured, an interval need only exclude 1, if the estimate is beyond the
  // threshold.
  bool is_final = true;
};

Verdict verdict_of(double ratio, const std::optional<Interval>& interval, const VerdictRule& rule);

// Whether an estimate that is this many times as bad fails the gate, though it is inconclusive.
bool is_too_bad_to_pass(double worsening, double threshold);

// The smallest change that an interval of this width would tell from none.
double resolution_of(const Interval& interval);

// Says what an inconclusive case could resolve, and what slowdown it could have missed.
std::string inconclusive_reason(const CaseDiff& diff, bool lower_is_better);

// The worst of the cases' verdicts.
Verdict overall_verdict(const std::vector<CaseDiff>& cases);

}  // namespace slowdiff
