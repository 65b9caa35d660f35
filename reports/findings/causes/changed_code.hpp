#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/findings/causes/stack_changes.hpp"

namespace slowdiff {

struct ChangedCode {
  std::optional<Finding> finding;
  // Where none is named: all the hunks of a small diff, or else the changed functions that were
  // sampled at all, the heaviest first.
  std::vector<Finding> edits;
  std::vector<Place> sampled;
};

// Joins both sides' stacks with the difference between their sources. A line that holds less than
// half of the change must hold more than `rival_share`, that of the largest other cause.
// Operators say more than an unchanged line of a changed function does. A small diff holds the
// cause only if the sides have the same parameters, variables and packages.
ChangedCode changed_code(const ProbedChange& change, double rival_share, bool names_operators,
                         bool is_run_alike);

// The changed statement that holds most of a change in bytes or in a count.
std::optional<Finding> changed_code_by_amount(const TimeChange& change, Spent spent);

// Whether the slower side's statement at `place`, which was sampled or lies in a file that was, is
// not the other's.
bool is_changed_line(const TimeChange& change, const Place& place);

}  // namespace slowdiff
