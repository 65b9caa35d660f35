#include "reports/compare/pair_referee.hpp"

#include <algorithm>
#include <cmath>

#include "reports/compare/safeguards.hpp"

namespace slowdiff {
namespace {

double worsening(double ratio, const PairedRule& rule) {
  return rule.lower_is_better ? ratio : 1 / ratio;
}

// A correction may sharpen what the stopwatch shows, but not contradict it.
bool stopwatch_agrees(const CaseDiff& corrected, const PairedEvidence& evidence,
                      const PairedRule& rule) {
  const auto estimator = corrected.statistic == "mean" ? mean_ratio : typical_ratio;
  const double raw = worsening(estimator(evidence.pairs, 1, Looks::once).ratio, rule);
  if (corrected.verdict == Verdict::slower) return raw > 1;
  if (corrected.verdict == Verdict::faster) return raw < 1;
  return std::abs(std::log(raw)) <= std::log1p(rule.threshold);
}

template <class Judge>
std::optional<CaseDiff> by_best_times(const PairedEvidence& evidence, const PairedRule& rule,
                                      Judge judge) {
  if (evidence.works_on_one_thread) {
    const std::optional<CaseDiff> corrected = judge(evidence.undisturbed_pairs);
    if (!corrected || stopwatch_agrees(*corrected, evidence, rule)) return corrected;
  }
  return judge(evidence.pairs);
}

bool leans_slower(const PairedEvidence& evidence, const PairedRule& rule) {
  const auto& pairs = evidence.best_pairs();
  const double margin =
      1 + rule.threshold / (pairs.size() < policy::pairs_to_trust_an_estimate ? 2 : 1);
  return worsening(typical_ratio(pairs, 1, Looks::once).ratio, rule) > margin ||
         worsening(total_ratio(pairs), rule) > margin;
}

bool may_trust_a_few_pairs(const PairedEvidence& evidence) {
  if (evidence.seconds_per_pair() < policy::slow_command_seconds || evidence.shares_start_up) {
    return false;
  }
  // A side that has only ever run after the other may be slow for that reason.
  const auto& [base, head] = evidence.sides;
  const SideEvidence& slower = total_ratio(evidence.pairs) > 1 ? head : base;
  return !slower.after_itself.empty() || slower.after_other.empty();
}

bool holds_the_threshold(const CaseDiff& diff, const PairedRule& rule) {
  const double edge = worsening(1 + rule.threshold, rule);
  return diff.interval && diff.interval->low <= edge && edge <= diff.interval->high;
}

}  // namespace

PairReferee::PairReferee(const PairedRule& rule, std::optional<double> budget_seconds,
                         double default_seconds)
    : rule_(rule),
      is_budget_given_(budget_seconds.has_value()),
      budget_seconds_(budget_seconds.value_or(default_seconds)),
      limit_seconds_(budget_seconds_),
      least_pairs_(fewest_pairs(rule)) {}

bool PairReferee::has_enough(const PairedEvidence& evidence) {
  if (state_ != State::decided) {
    std::optional<CaseDiff> decision = decide(evidence);
    if (!decision) return false;
    decision_ = std::move(*decision);
    state_ = State::decided;
  }
  return !awaits_safeguard(evidence);
}

CaseDiff PairReferee::verdict(const PairedEvidence& evidence) const {
  CaseDiff diff = state_ == State::decided ? decision_ : final_verdict(evidence);
  apply_safeguards(evidence, diff);
  return diff;
}

double PairReferee::long_pair_seconds(const PairedEvidence& evidence, double call_seconds) const {
  const double least = policy::least_long_pair_share * budget_seconds_;
  const double most = is_budget_given_ ? budget_seconds_ - evidence.spent_seconds
                                       : policy::most_long_pair_share * budget_seconds_;
  return std::max(least, std::min(most, policy::long_pair_calls * call_seconds));
}

// An interval narrows with the root of the pairs, until it fits between estimate and threshold.
double PairReferee::seconds_left(const PairedEvidence& evidence) const {
  const auto& pairs = evidence.best_pairs();
  if (pairs.empty()) return std::max(0.0, limit_seconds_ - evidence.spent_seconds);
  const auto count = static_cast<double>(pairs.size());
  const double per_pair = evidence.seconds_per_pair();
  auto wanted = static_cast<double>(least_pairs_);
  double limit = std::max(limit_seconds_, wanted * per_pair);
  if (pairs.size() > 1) {
    const RatioEstimate estimate = steady_ratio(pairs, 0.3, policy::deviation_in_turns);
    const double change = std::abs(std::log(estimate.ratio));
    const double room = std::max(std::abs(change - std::log1p(rule_.threshold)), 1e-4);
    const double reach = 4 * std::log(estimate.interval->high / estimate.ratio) / room;
    const bool is_large = change > policy::least_large_change && may_trust_a_few_pairs(evidence);
    wanted = std::max(count * reach * reach, is_large ? 4 : wanted);
    if (change < std::log1p(rule_.threshold)) {
      wanted = std::max(wanted, count * policy::samples_before_same /
                                    static_cast<double>(evidence.samples_per_side));
    }
    if (!is_budget_given_ && leans_slower(evidence, rule_)) {
      limit = std::max(
          limit, std::min(policy::extended_pairs * per_pair, policy::longest_extension_seconds));
    }
  }
  return std::max(per_pair, std::min(wanted * per_pair, limit) - evidence.spent_seconds);
}

std::optional<CaseDiff> PairReferee::decide(const PairedEvidence& evidence) {
  const std::size_t count = evidence.pairs.size();
  if (evidence.spent_seconds >= budget_seconds_ && may_trust_a_few_pairs(evidence)) {
    auto large = by_best_times(evidence, rule_, [&](const auto& pairs) {
      return judge_large_change(pairs, evidence.first_runs, rule_);
    });
    if (large) return large;
  }
  const bool is_due = evidence.spent_seconds >= limit_seconds_ && count >= least_pairs_;
  if (!is_due && count < next_look_) return std::nullopt;
  // Any number of looks is valid; spacing them only saves sorting.
  next_look_ = count + count / 50;
  auto early = by_best_times(evidence, rule_, [&](const auto& pairs) {
    return judge_early(pairs, evidence.samples_per_side, rule_);
  });
  if (!is_due && (early || state_ == State::within_budget)) return early;
  if (early && early->verdict == Verdict::slower) return early;

  CaseDiff diff = final_verdict(evidence);
  const bool is_slower = diff.verdict == Verdict::slower;
  if (early && !is_slower) return early;
  // The final interval may call a case slower only at a limit, and only if more pairs could not
  // still bring it under the threshold.
  if (is_slower && is_due && (is_budget_given_ || !holds_the_threshold(diff, rule_))) return diff;
  const bool is_extended = is_budget_given_ ? extend_given_budget(diff, evidence)
                                            : extend_default_budget(diff, evidence);
  if (is_extended || (is_slower && !is_due)) return std::nullopt;
  return diff;
}

CaseDiff PairReferee::final_verdict(const PairedEvidence& evidence) const {
  const auto judged_by = [&](const PairedRule& rule) {
    return *by_best_times(evidence, rule, [&](const auto& pairs) {
      return std::optional(judge_finally(pairs, rule, evidence.spent_seconds));
    });
  };
  CaseDiff diff = judged_by(rule_);
  if (!is_change(diff.verdict) || state_ == State::within_budget) return diff;
  PairedRule stricter = rule_;
  stricter.error_share = policy::error_share_past_budget;
  return judged_by(stricter);
}

bool PairReferee::extend_given_budget(const CaseDiff& diff, const PairedEvidence& evidence) {
  const auto& pairs = evidence.best_pairs();
  if (diff.verdict == Verdict::slower || !evidence.shares_start_up ||
      pairs.size() >= policy::ample_pairs ||
      worsening(typical_ratio(pairs, 1, Looks::once).ratio, rule_) <= 1 + rule_.threshold) {
    return false;
  }
  state_ = State::extended;
  least_pairs_ = pairs.size() < policy::enough_pairs ? policy::enough_pairs : policy::ample_pairs;
  return true;
}

bool PairReferee::extend_default_budget(const CaseDiff& diff, const PairedEvidence& evidence) {
  const bool leans = diff.verdict == Verdict::slower || leans_slower(evidence, rule_);
  const bool may_hide_slow_runs =
      evidence.samples_per_side < policy::samples_before_same &&
      (diff.verdict != Verdict::inconclusive || state_ != State::within_budget);
  if (!leans && !may_hide_slow_runs) return false;
  if (state_ == State::within_budget) {
    state_ = State::extended;
    extension_seconds_ =
        std::clamp(std::ceil(policy::extended_pairs * evidence.seconds_per_pair()),
                   policy::shortest_extension_seconds, policy::longest_extension_seconds);
  }
  limit_seconds_ = leans ? extension_seconds_ : policy::shortest_extension_seconds;
  doubt_ = leans ? Doubt::leans_slower : Doubt::too_few_runs;
  return evidence.spent_seconds < limit_seconds_;
}

bool PairReferee::awaits_safeguard(const PairedEvidence& evidence) {
  const double affordable = is_budget_given_ ? budget_seconds_ : policy::longest_extension_seconds;
  if (evidence.pairs.size() >= policy::pairs_to_show_interference ||
      evidence.spent_seconds >= affordable || interference(evidence) != Interference::perhaps) {
    return false;
  }
  doubt_ = Doubt::sides_may_interfere;
  limit_seconds_ = std::min(
      affordable, std::ceil(policy::pairs_to_show_interference * evidence.seconds_per_pair()));
  return true;
}

}  // namespace slowdiff
