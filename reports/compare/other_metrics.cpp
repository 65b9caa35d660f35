#include "reports/compare/other_metrics.hpp"

#include "reports/compare/memory_growth.hpp"
#include "reports/compare/policy.hpp"
#include "reports/compare/verdict.hpp"
#include "reports/stats/descriptive.hpp"

namespace slowdiff {
namespace {

std::optional<CaseDiff> judge_other_pairs(const PairedEvidence& evidence, const MetricRule& rule,
                                          bool is_final) {
  const auto found = evidence.other_pairs.find(rule.metric.name);
  if (found == evidence.other_pairs.end() || found->second.size() < policy::fewest_other_pairs) {
    return std::nullopt;
  }
  const std::vector<Pair>& pairs = found->second;
  // Half of the error goes on the looks that may stop the pairs.
  const double error = rule.error / 2;
  RatioEstimate estimate = typical_ratio(pairs, error, is_final ? Looks::once : Looks::any);
  if (!estimate.interval) {
    const double deviation = rule.metric.depends_on_speed() ? policy::least_pair_deviation
                                                            : policy::least_size_deviation;
    estimate = steady_ratio(pairs, error, deviation);
  }
  std::vector<double> bases;
  bases.reserve(pairs.size());
  for (const Pair& pair : pairs) bases.push_back(pair.base);
  const double base = median(bases), threshold = rule.threshold_at(base);
  CaseDiff diff{.verdict = verdict_of(estimate.ratio, estimate.interval,
                                      {threshold, rule.metric.lower_is_better, is_final}),
                .metric = rule.metric,
                .base = base,
                .head = base * estimate.ratio,
                .ratio = estimate.ratio,
                .interval = estimate.interval,
                .threshold = threshold,
                .resolution = resolution_of(*estimate.interval),
                .pairs = pairs.size()};
  if (diff.verdict == Verdict::inconclusive) {
    diff.reason = inconclusive_reason(diff, rule.metric.lower_is_better);
    diff.unresolved = is_too_bad_to_pass(rule.metric.worsening(estimate.ratio), threshold);
  }
  return diff;
}

}  // namespace

std::optional<CaseDiff> judge_other(const PairedEvidence& evidence, const MetricRule& rule) {
  std::optional<CaseDiff> diff = judge_other_pairs(evidence, rule, true);
  if (diff && rule.metric.is(Metric::Kind::memory)) check_memory_growth(evidence, rule, *diff);
  return diff;
}

bool is_surely_worse(const PairedEvidence& evidence, const MetricRule& rule) {
  const std::optional<CaseDiff> diff = judge_other_pairs(evidence, rule, false);
  return rule.is_gated && diff && diff->verdict == Verdict::slower;
}

bool wants_more_pairs(const PairedEvidence& evidence, const MetricRule& rule) {
  if (!rule.is_gated || !evidence.other_pairs.contains(rule.metric.name)) return false;
  const std::optional<CaseDiff> diff = judge_other_pairs(evidence, rule, false);
  if (!diff) return true;
  return diff->verdict == Verdict::inconclusive &&
         (rule.is_asked_for || rule.metric.worsening(*diff->ratio) > 1 + diff->threshold / 2);
}

}  // namespace slowdiff
