#pragma once

#include <optional>

#include "reports/compare/paired_evidence.hpp"
#include "reports/compare/paired_verdict.hpp"
#include "reports/compare/policy.hpp"

namespace slowdiff {

// Why a case is measured for longer than its budget, or its verdict, would have it.
enum class Doubt { none, leans_slower, too_few_runs, sides_may_interfere };

// Says when a case has had enough pairs, and gives its verdict. It has no clock of its own.
class PairReferee {
 public:
  // The default budget is extended while there is a doubt. One that the user gave is kept, unless
  // a shared start-up has left a case that leans towards slower with few pairs.
  PairReferee(const PairedRule& rule, std::optional<double> budget_seconds,
              double default_seconds = policy::budget_seconds);

  // Ask after every pair.
  bool has_enough(const PairedEvidence& evidence);
  // With the safeguards applied. It may be asked early, after Ctrl-C; there must be a pair.
  CaseDiff verdict(const PairedEvidence& evidence) const;

  // How long a long pair may take, if a call of each side takes `call_seconds` together.
  double long_pair_seconds(const PairedEvidence& evidence, double call_seconds) const;
  // A guess, for showing progress.
  double seconds_left(const PairedEvidence& evidence) const;
  std::size_t least_pairs() const { return least_pairs_; }
  double threshold() const { return rule_.threshold; }
  double budget_seconds() const { return budget_seconds_; }
  double limit_seconds() const { return limit_seconds_; }  // the budget, or its extension
  Doubt doubt() const { return doubt_; }

 private:
  enum class State {
    within_budget,
    extended,
    decided,  // only a safeguard may want more pairs
  };

  std::optional<CaseDiff> decide(const PairedEvidence& evidence);
  CaseDiff final_verdict(const PairedEvidence& evidence) const;
  bool extend_default_budget(const CaseDiff& diff, const PairedEvidence& evidence);
  bool extend_given_budget(const CaseDiff& diff, const PairedEvidence& evidence);
  bool awaits_safeguard(const PairedEvidence& evidence);

  PairedRule rule_;
  bool is_budget_given_;
  double budget_seconds_, limit_seconds_;
  std::size_t least_pairs_, next_look_ = 0;
  State state_ = State::within_budget;
  Doubt doubt_ = Doubt::none;
  double extension_seconds_ = 0;  // set as the state leaves within_budget
  CaseDiff decision_;
};

}  // namespace slowdiff
