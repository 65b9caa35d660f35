#pragma once

#include <optional>

#include "reports/compare/paired_evidence.hpp"
#include "reports/stats/onset.hpp"

// Slowdowns that come later in a process than its usual samples reach.
namespace slowdiff {

struct LateChange {
  std::optional<Onset> onset;  // absent where slow calls come now and then
  double ratio = 1;
  Interval interval;
  double base_seconds = 0;
  bool is_large = false;

  // The first of the points that give the ratio.
  std::size_t first_point() const { return onset ? onset->late : 0; }
};

// Absent unless head over base rose to beyond the threshold, or its total lies far above the rest.
std::optional<LateChange> late_slowdown(const LongPair& pair, double threshold);

// Whether its last few points are slow, but too few to tell.
bool ends_undecided(const LongPair& pair, double threshold);

enum class LateSlowdown { none, needs_another_pair, confirmed };
LateSlowdown late_slowdown_of(const PairedEvidence& evidence, double threshold);

// A safeguard: a confirmed one gives the verdict and its figures.
void check_long_pairs(const PairedEvidence& evidence, CaseDiff& diff);

// For stored cases. Nothing can confirm an onset there, so a large one is unresolved.
void check_stored_onset(const Case& base, const Case& head, const Metric& metric, CaseDiff& diff);

}  // namespace slowdiff
