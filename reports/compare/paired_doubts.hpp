#pragma once

#include <array>
#include <vector>

#include "reports/compare/paired_verdict.hpp"

// Ways in which pairs measure something other than the change.
namespace slowdiff {

// One side's times, by which side had run just before.
struct RunsInTurn {
  std::vector<double> after_itself, after_other;
};
using SidesInTurn = std::array<RunsInTurn, 2>;

// Whether a side is much slower after the other has run, as when they rebuild one shared cache.
enum class Spoiling { no, perhaps, yes };
Spoiling spoiling(const SidesInTurn& sides);

// Marks the case as suspect, and keeps its verdict only if the unspoilt runs bear it out.
void doubt_spoilt_sides(const SidesInTurn& sides, CaseDiff& diff);

// On a busy machine each hand-over to another thread can cost a time slice, with no more work done.
// A verdict that this would explain becomes inconclusive. `load` is the load reference.
void doubt_hand_overs(const Case& base, const Case& head, double load, CaseDiff& diff);

}  // namespace slowdiff
