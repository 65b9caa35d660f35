#include "reports/compare/layout_allowance.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reports/compare/policy.hpp"
#include "reports/compare/verdict.hpp"

namespace slowdiff {
namespace {

bool only_says_where(FindingKind kind) {
  return kind == FindingKind::hot_function || kind == FindingKind::many_functions ||
         kind == FindingKind::cpu_use || kind == FindingKind::unexplained;
}

}  // namespace

void allow_for_layout(const std::string& why, CaseDiff& diff) {
  if (!is_change(diff.verdict) || !diff.interval || !diff.ratio) return;
  const FindingKind kind = diff.findings.empty() ? FindingKind::unexplained : diff.findings[0].kind;
  if (kind != FindingKind::layout && !only_says_where(kind)) return;
  Interval& interval = *diff.interval;
  interval = {interval.low / policy::layout_reach, interval.high * policy::layout_reach};
  if (kind == FindingKind::layout)
    interval = {std::min(interval.low, 1.0), std::max(interval.high, 1.0)};
  diff.resolution = resolution_of(interval);
  if (interval.low > 1 || interval.high < 1) return;
  diff.verdict = Verdict::inconclusive;
  diff.reason = fmt::format(
      "where the linker put the code can explain the change; each side ran in one layout, since {}",
      why);
}

}  // namespace slowdiff
