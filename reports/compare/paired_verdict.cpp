#include "reports/compare/paired_verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/compare/policy.hpp"
#include "reports/compare/slow_runs.hpp"
#include "reports/compare/verdict.hpp"
#include "reports/stats/descriptive.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

double per_case(double error, const PairedRule& rule) {
  return rule.error_share * error /
         static_cast<double>(std::max<std::size_t>(rule.cases_in_suite, 1));
}

CaseDiff judged(std::span<const Pair> pairs, const PairedRule& rule, bool by_mean, bool is_final) {
  const Looks looks = is_final ? Looks::once : Looks::any;
  const RatioEstimate estimate =
      by_mean ? mean_ratio(
                    pairs,
                    per_case(is_final ? policy::mean_final_error : policy::mean_early_error, rule),
                    looks)
              : typical_ratio(
                    pairs,
                    per_case(is_final ? policy::typical_final_error : policy::typical_early_error,
                             rule),
                    looks);
  std::vector<double> bases;
  bases.reserve(pairs.size());
  for (const Pair& pair : pairs) bases.push_back(by_mean ? pair.base_mean : pair.base);
  const double base = by_mean ? mean(bases) : median(bases);

  CaseDiff diff{.verdict = verdict_of(estimate.ratio, estimate.interval,
                                      {rule.threshold, rule.lower_is_better, is_final}),
                .base = base,
                .head = base * estimate.ratio,
                .ratio = estimate.ratio,
                .interval = estimate.interval,
                .statistic = by_mean ? "mean" : "typical",
                .threshold = rule.threshold,
                .pairs = pairs.size()};
  if (diff.interval) diff.resolution = resolution_of(*diff.interval);
  return diff;
}

bool is_worse_than_threshold(const CaseDiff& diff, const PairedRule& rule) {
  return (rule.lower_is_better ? *diff.ratio : 1 / *diff.ratio) > 1 + rule.threshold;
}

// The mean draws lopsided pairs in, as stalls of the machine. Until there are hundreds of pairs,
// that would hide slow runs too.
bool may_hide_slow_runs(std::span<const Pair> pairs, const PairedRule& rule) {
  return is_worse_than_threshold({.ratio = total_ratio(pairs)}, rule);
}

// All runs together are too bad to pass, and not through stalls of the machine.
bool has_recurring_slow_runs(std::span<const Pair> pairs, const PairedRule& rule) {
  std::vector<double> head_losses, base_losses;
  for (const Pair& pair : pairs) {
    const double change = pair.head_mean / pair.base_mean;
    const double worsening = rule.lower_is_better ? change : 1 / change;
    head_losses.push_back(worsening - 1);
    base_losses.push_back(1 / worsening - 1);
  }
  if (!slow_runs_recur(head_losses, base_losses)) return false;
  std::vector<Pair> but_the_worst(pairs.begin(), pairs.end());
  but_the_worst.erase(but_the_worst.begin() +
                      (std::ranges::max_element(head_losses) - head_losses.begin()));
  const double total = total_ratio(but_the_worst);
  return is_too_bad_to_pass(rule.lower_is_better ? total : 1 / total, rule.threshold);
}

// An interval narrows with the root of the time spent, and must fit between the estimate and
// whichever of 1 and the threshold would decide it.
double budget_to_decide(const CaseDiff& diff, double spent_seconds) {
  if (!diff.resolution) return 3 * spent_seconds;
  const double change = std::abs(std::log(*diff.ratio));
  const double threshold = std::log1p(diff.threshold);
  const double room =
      std::max({change > threshold ? change : threshold - change, threshold / 4, 1e-3});
  return spent_seconds * std::max(2.0, 1.5 * std::pow(std::log1p(*diff.resolution) / room, 2));
}

}  // namespace

std::optional<CaseDiff> judge_early(std::span<const Pair> pairs, std::uint64_t samples_per_side,
                                    const PairedRule& rule) {
  if (pairs.size() < fewest_pairs(rule)) return std::nullopt;
  CaseDiff typical = judged(pairs, rule, false, false);
  if (typical.verdict == Verdict::slower) return typical;

  CaseDiff by_mean = judged(pairs, rule, true, false);
  if (by_mean.verdict == Verdict::slower && !is_worse_than_threshold(typical, rule)) return by_mean;
  // Good news waits until the mean cannot be hiding bad news.
  const bool mean_is_harmless =
      by_mean.interval && samples_per_side >= policy::samples_before_same &&
      !may_hide_slow_runs(pairs, rule) &&
      (rule.lower_is_better ? by_mean.interval->high : 1 / by_mean.interval->low) <=
          1 + rule.threshold;
  if (typical.verdict == Verdict::inconclusive || !mean_is_harmless) return std::nullopt;
  if (typical.verdict == Verdict::faster || by_mean.verdict == Verdict::same) return typical;
  if (by_mean.verdict == Verdict::faster) return by_mean;
  return std::nullopt;
}

CaseDiff judge_finally(std::span<const Pair> pairs, const PairedRule& rule, double spent_seconds) {
  CaseDiff diff = judged(pairs, rule, false, true);
  const double typical_worsening = rule.lower_is_better ? *diff.ratio : 1 / *diff.ratio;
  if (diff.verdict != Verdict::slower) {
    CaseDiff by_mean = judged(pairs, rule, true, true);
    const bool mean_leaves_doubt =
        diff.verdict == Verdict::same && by_mean.interval && is_worse_than_threshold(by_mean, rule);
    if (by_mean.verdict == Verdict::slower || mean_leaves_doubt ||
        (is_change(by_mean.verdict) && !is_change(diff.verdict))) {
      diff = std::move(by_mean);
    }
  }
  if (diff.verdict == Verdict::inconclusive) {
    diff.reason = inconclusive_reason(diff, rule.lower_is_better);
    diff.budget_needed = std::ceil(budget_to_decide(diff, spent_seconds));
  } else if (diff.verdict != Verdict::slower && may_hide_slow_runs(pairs, rule)) {
    diff.verdict = Verdict::inconclusive;
    diff.reason = fmt::format(
        "all runs together are {}, from too few slow ones to tell them from stalls of the machine",
        format_change(total_ratio(pairs)));
    diff.budget_needed = std::ceil(3 * spent_seconds);
  }
  if (diff.verdict != Verdict::inconclusive) return diff;
  diff.unresolved = is_too_bad_to_pass(typical_worsening, rule.threshold);
  if (!diff.unresolved && has_recurring_slow_runs(pairs, rule)) {
    diff.unresolved = true;
    diff.reason = fmt::format("slow runs recur in the head alone, and all runs together are {}",
                              format_change(total_ratio(pairs)));
    diff.budget_needed.reset();
    diff.resolution.reset();
  }
  return diff;
}

std::optional<CaseDiff> judge_large_change(std::span<const Pair> pairs,
                                           const std::optional<Pair>& witness,
                                           const PairedRule& rule) {
  const double error = per_case(policy::large_change_error, rule);
  const auto fewest = static_cast<std::size_t>(std::ceil(-std::log2(error) / 2));
  std::vector<Pair> all(pairs.begin(), pairs.end());
  if (witness && all.size() + 1 == fewest) all.push_back(*witness);
  if (all.size() < fewest || all.size() > policy::most_pairs_for_large_change) return std::nullopt;

  const RatioEstimate estimate = steady_ratio(all, error, policy::least_pair_deviation);
  CaseDiff diff = judged(pairs, rule, false, true);
  diff.interval = estimate.interval;
  diff.resolution = resolution_of(*diff.interval);
  diff.verdict =
      verdict_of(*diff.ratio, diff.interval, {rule.threshold, rule.lower_is_better, true});
  const double large = std::log1p(std::max(policy::least_large_change, 2 * rule.threshold));
  if (!is_change(diff.verdict) || std::abs(std::log(*diff.ratio)) < large) return std::nullopt;
  return diff;
}

std::size_t fewest_pairs(const PairedRule& rule) {
  return pairs_for_interval(per_case(policy::typical_final_error, rule));
}

}  // namespace slowdiff
