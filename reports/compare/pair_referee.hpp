#pragma once

#include <optional>
#include <vector>

#include "reports/compare/paired_doubts.hpp"
#include "reports/compare/paired_verdict.hpp"

namespace slowdiff {

inline constexpr double default_budget_seconds = 10;
// A suite has many benchmarks, and a pair of one takes milliseconds.
inline constexpr double benchmark_budget_seconds = 5;

// What has been measured of one case.
struct PairedData {
  std::vector<Pair> pairs;  // by the stopwatch
  // The same, less the time that other programs took. That is known only for the calling thread,
  // so these count only if both sides do all their work on it.
  std::vector<Pair> undisturbed_pairs;
  bool works_on_one_thread = false;
  SidesInTurn in_turn;
  std::uint64_t samples_per_side = 0;
  double spent_seconds = 0;
  // Its workers served other cases too, and its budget paid a share of their starts.
  bool shares_dear_starts = false;
};

// Says when a case has had enough pairs, and gives its verdict. It has no clock of its own.
class PairReferee {
 public:
  // The default budget is extended while there is a doubt. One that the user gave is kept, unless
  // shared starts have left a case that leans towards slower with few pairs.
  PairReferee(const PairedRule& rule, std::optional<double> budget_seconds,
              double default_seconds = default_budget_seconds);

  // Ask after every pair. Absent while more are needed.
  std::optional<CaseDiff> look(const PairedData& data);
  // For when measuring was interrupted. There must be a pair.
  CaseDiff close(const PairedData& data) const;

  double budget_seconds() const { return budget_seconds_; }
  double limit_seconds() const { return limit_seconds_; }  // the budget, or its extension
  // Why the budget was extended, or null.
  const char* doubt() const { return doubt_; }

 private:
  std::optional<CaseDiff> decide(const PairedData& data);
  bool extend_for_doubt(const CaseDiff& diff, const PairedData& data);
  bool extend_for_pairs(const PairedData& data);

  PairedRule rule_;
  bool may_extend_;
  double budget_seconds_, limit_seconds_;
  std::optional<double> cap_seconds_;  // set when the budget is spent
  const char* doubt_ = nullptr;
  bool has_looked_slower_ = false;  // by an interval that held the threshold
  std::size_t next_look_ = 0, least_pairs_;
  std::optional<CaseDiff> decided_;  // and waiting to learn whether the sides spoil each other
};

}  // namespace slowdiff
