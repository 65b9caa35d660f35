#pragma once

#include "reports/model/history.hpp"

namespace slowdiff {

struct HistoryRule {
  double threshold = 0.05;
  bool lower_is_better = true;
  std::size_t cases_in_suite = 1;  // they share a 5% chance of a false change
};

// Fills in `changes`, `recent_slowdown`, `unconfirmed` and `unresolved` from `values`: the moves
// that exceed the threshold, and that neither noise nor drift explains. Takes near-linear time.
void find_changes(CaseHistory& series, const HistoryRule& rule);

}  // namespace slowdiff
