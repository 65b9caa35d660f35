#pragma once

#include <optional>
#include <span>

#include "reports/model/diff.hpp"
#include "reports/stats/paired.hpp"

namespace slowdiff {

struct PairedRule {
  double threshold = 0.05;
  bool lower_is_better = true;
  std::size_t cases_in_suite = 1;  // they share the chance of error
  double error_share = 1;          // of that chance, for one look among several
};

// These fill in a CaseDiff's verdict and figures.

// Absent while more pairs are needed. May be asked after every pair.
std::optional<CaseDiff> judge_early(std::span<const Pair> pairs, std::uint64_t samples_per_side,
                                    const PairedRule& rule);

// For when no more can be measured. There must be a pair.
CaseDiff judge_finally(std::span<const Pair> pairs, const PairedRule& rule, double spent_seconds);

// With fewer than this, judge_finally can only say "inconclusive".
std::size_t fewest_pairs(const PairedRule& rule);

// For a few slow pairs: absent unless they show a large and steady change. `witness` counts as one
// more, if that helps.
std::optional<CaseDiff> judge_large_change(std::span<const Pair> pairs,
                                           const std::optional<Pair>& witness,
                                           const PairedRule& rule);

}  // namespace slowdiff
