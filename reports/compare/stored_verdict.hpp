#pragma once

#include <string>

#include "reports/model/diff.hpp"

namespace slowdiff {

struct StoredRule {
  std::string metric = "wall";
  double threshold = 0.05;
  std::size_t cases_in_suite = 1;  // they share the chance of error
  bool imported = false;           // by either side
};

// Fills in the verdict and figures for two runs made at different times. Both must have the metric.
// The interval allows for the spread between processes and for the machine's drift.
CaseDiff judge_stored(const Case& base, const Case& head, const StoredRule& rule);

// What the intervals of imported files allow for, as a note for their diff.
std::string imported_allowance_note();

}  // namespace slowdiff
