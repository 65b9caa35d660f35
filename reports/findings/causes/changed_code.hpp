#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/findings/causes/stack_changes.hpp"

namespace slowdiff {

struct ChangedCode {
  std::optional<Finding> finding;
  // Where none is named: the changed functions that were sampled at all, the heaviest first.
  std::vector<Place> sampled;
};

// Joins both sides' stacks with the difference between their sources. A line that holds less than
// half of the change must hold more than `rival_share`, that of the largest other cause.
ChangedCode changed_code(const ProbedChange& change, double rival_share);

// Whether the slower side's statement at `place`, which was sampled or lies in a file that was, is
// not the other's.
bool is_changed_line(const TimeChange& change, const Place& place);

}  // namespace slowdiff
