#include "reports/compare/layout_allowance.hpp"

#include <doctest/doctest.h>

namespace slowdiff {
namespace {

Verdict in_one_layout(double ratio, FindingKind cause) {
  CaseDiff diff{.verdict = ratio > 1 ? Verdict::slower : Verdict::faster,
                .ratio = ratio,
                .interval = Interval{ratio / 1.005, ratio * 1.005},
                .findings = {{cause}}};
  allow_for_layout("it was stripped", diff);
  return diff.verdict;
}

TEST_CASE("in one layout, a change stands if it is large, or if other work was found") {
  CHECK(in_one_layout(1.063, FindingKind::hot_function) == Verdict::inconclusive);
  CHECK(in_one_layout(1 / 1.063, FindingKind::unexplained) == Verdict::inconclusive);
  CHECK(in_one_layout(1.3, FindingKind::layout) == Verdict::inconclusive);
  CHECK(in_one_layout(1.1, FindingKind::hot_function) == Verdict::slower);
  CHECK(in_one_layout(1.03, FindingKind::changed_code) == Verdict::slower);
  CHECK(in_one_layout(1.03, FindingKind::syscalls) == Verdict::slower);
}

}  // namespace
}  // namespace slowdiff
