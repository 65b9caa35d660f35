#include "reports/compare/pair_referee.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace slowdiff {
namespace {

// In this many pairs, a head that loses seven in ten is found out nine times in ten. Threads that
// are 20% slower lose no more often than that beside a bursty neighbour.
constexpr double extended_pairs = 120;
// Processes of Python differ by about 5%. The first of these shows a change of that size half of
// the time, and the second nearly always.
constexpr std::size_t enough_pairs = 32, ample_pairs = 64;
// Among this many, slow runs that matter have come more than once.
constexpr std::size_t pairs_to_tell_a_stall = 200;
constexpr double least_cap_seconds = 30;
constexpr double most_cap_seconds = 600;
// By then each side has followed itself often enough for a rank test.
constexpr std::size_t pairs_to_show_spoiling = 40;

double worsening(double ratio, const PairedRule& rule) {
  return rule.lower_is_better ? ratio : 1 / ratio;
}

// A correction may sharpen what the stopwatch shows, but not contradict it.
bool stopwatch_agrees(const CaseDiff& corrected, const PairedData& data, const PairedRule& rule) {
  const auto estimator = corrected.statistic == "mean" ? mean_ratio : typical_ratio;
  const double raw = worsening(estimator(data.pairs, 1, Looks::once).ratio, rule);
  if (corrected.verdict == Verdict::slower) return raw > 1;
  if (corrected.verdict == Verdict::faster) return raw < 1;
  return std::abs(std::log(raw)) <= std::log1p(rule.threshold);
}

template <class Judge>
std::optional<CaseDiff> by_best_times(const PairedData& data, const PairedRule& rule, Judge judge) {
  if (data.works_on_one_thread) {
    const std::optional<CaseDiff> corrected = judge(data.undisturbed_pairs);
    if (!corrected || stopwatch_agrees(*corrected, data, rule)) return corrected;
  }
  return judge(data.pairs);
}

double total_without_stall(std::vector<Pair> pairs, const PairedRule& rule) {
  const auto loss = [&](const Pair& pair) {
    return worsening(pair.head_mean / pair.base_mean, rule);
  };
  if (pairs.size() >= pairs_to_tell_a_stall) pairs.erase(std::ranges::max_element(pairs, {}, loss));
  return total_ratio(pairs);
}

bool leans_slower(const PairedData& data, const PairedRule& rule) {
  const auto& pairs = data.works_on_one_thread ? data.undisturbed_pairs : data.pairs;
  // A few pairs can easily understate a real change by half.
  const double margin = 1 + rule.threshold / (pairs.size() < 20 ? 2 : 1);
  return worsening(typical_ratio(pairs, 1, Looks::once).ratio, rule) > margin ||
         worsening(total_without_stall(pairs, rule), rule) > margin;
}

bool holds_the_threshold(const CaseDiff& diff, const PairedRule& rule) {
  const double edge = worsening(1 + rule.threshold, rule);
  return diff.interval && diff.interval->low <= edge && edge <= diff.interval->high;
}

CaseDiff with_doubts(CaseDiff diff, const PairedData& data) {
  doubt_spoilt_sides(data.in_turn, diff);
  if (diff.verdict == Verdict::same && data.samples_per_side < samples_before_same) {
    // A run that is slow one time in n goes unseen in 3n runs with a chance of 5%.
    diff.notes.push_back(fmt::format(
        "in {} runs a side, a slow run rarer than 1 in {} may not have shown; raise --budget",
        data.samples_per_side, std::max<std::uint64_t>(data.samples_per_side / 3, 2)));
  }
  return diff;
}

}  // namespace

PairReferee::PairReferee(const PairedRule& rule, std::optional<double> budget_seconds,
                         double default_seconds)
    : rule_(rule),
      may_extend_(!budget_seconds),
      budget_seconds_(budget_seconds.value_or(default_seconds)),
      limit_seconds_(budget_seconds_),
      least_pairs_(fewest_pairs(rule)) {}

std::optional<CaseDiff> PairReferee::look(const PairedData& data) {
  if (!decided_) decided_ = decide(data);
  if (!decided_) return std::nullopt;
  const double affordable = may_extend_ ? most_cap_seconds : budget_seconds_;
  if (data.pairs.size() < pairs_to_show_spoiling && data.spent_seconds < affordable &&
      spoiling(data.in_turn) == Spoiling::perhaps) {
    doubt_ = "may be slower after the other side has run";
    const double pair_seconds = data.spent_seconds / static_cast<double>(data.pairs.size());
    limit_seconds_ = std::min(affordable, std::ceil(pairs_to_show_spoiling * pair_seconds));
    return std::nullopt;
  }
  return with_doubts(*decided_, data);
}

CaseDiff PairReferee::close(const PairedData& data) const {
  const auto judged_by = [&](const PairedRule& rule) {
    return *by_best_times(data, rule, [&](const auto& pairs) {
      return std::optional(judge_finally(pairs, rule, data.spent_seconds));
    });
  };
  if (decided_) return *decided_;
  CaseDiff diff = judged_by(rule_);
  const bool is_change = diff.verdict == Verdict::slower || diff.verdict == Verdict::faster;
  if (!is_change || !cap_seconds_) return diff;
  // Each ordinary look is another chance of a false alarm, so later ones get a fifth as much.
  PairedRule stricter = rule_;
  stricter.cases_in_suite *= 5;
  return judged_by(stricter);
}

std::optional<CaseDiff> PairReferee::decide(const PairedData& data) {
  const std::size_t count = data.pairs.size();
  const bool is_due = data.spent_seconds >= limit_seconds_ && count >= least_pairs_;
  if (!is_due && count < next_look_) return std::nullopt;
  // Any number of looks is valid; spacing them only saves sorting.
  next_look_ = count + count / 50;
  auto early = by_best_times(data, rule_, [&](const auto& pairs) {
    return judge_early(pairs, data.samples_per_side, rule_);
  });
  if (!is_due && (early || !cap_seconds_)) return early;

  if (early && early->verdict == Verdict::slower) return early;

  CaseDiff diff = close(data);
  if (diff.verdict == Verdict::slower) {
    // Past the budget, the ordinary interval may call a case slower only at a limit.
    if (is_due && (!may_extend_ || !holds_the_threshold(diff, rule_))) return diff;
    has_looked_slower_ = true;
  } else if (early) {
    return early;
  }
  if (extend_for_doubt(diff, data) || (!is_due && diff.verdict == Verdict::slower))
    return std::nullopt;
  return diff;
}

bool PairReferee::extend_for_pairs(const PairedData& data) {
  const auto& pairs = data.works_on_one_thread ? data.undisturbed_pairs : data.pairs;
  if (!data.shares_dear_starts || pairs.size() >= ample_pairs ||
      worsening(typical_ratio(pairs, 1, Looks::once).ratio, rule_) <= 1 + rule_.threshold) {
    return false;
  }
  cap_seconds_ = limit_seconds_;
  least_pairs_ = pairs.size() < enough_pairs ? enough_pairs : ample_pairs;
  return true;
}

bool PairReferee::extend_for_doubt(const CaseDiff& diff, const PairedData& data) {
  if (!may_extend_) return diff.verdict != Verdict::slower && extend_for_pairs(data);
  const bool leans = diff.verdict == Verdict::slower || leans_slower(data, rule_) ||
                     (has_looked_slower_ && holds_the_threshold(diff, rule_));
  const bool may_hide_slow_runs = data.samples_per_side < samples_before_same &&
                                  (diff.verdict != Verdict::inconclusive || cap_seconds_);
  if (!leans && !may_hide_slow_runs) return false;
  const double pair_seconds = data.spent_seconds / static_cast<double>(data.pairs.size());
  if (!cap_seconds_) {
    cap_seconds_ =
        std::clamp(std::ceil(extended_pairs * pair_seconds), least_cap_seconds, most_cap_seconds);
  }
  limit_seconds_ = leans ? *cap_seconds_ : least_cap_seconds;
  doubt_ = leans ? "leans towards slower" : "has had too few runs to show a rare slow one";
  return data.spent_seconds < limit_seconds_;
}

}  // namespace slowdiff
