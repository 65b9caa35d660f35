#include "app/engine/stopping_rule.hpp"

#include <algorithm>

#include "reports/compare/other_metrics.hpp"
#include "reports/compare/policy.hpp"

namespace slowdiff {
namespace {

// A metric that pairs cannot give is compared as stored runs are, which takes this many.
constexpr std::size_t unpaired_processes = 4;

}  // namespace

ProcessQuota::ProcessQuota(const CasePlan& plan, int most_processes)
    : budget_seconds_(plan.budget_seconds.value_or(policy::stored_budget_seconds)),
      most_processes_(most_processes) {}

double ProcessQuota::seconds_per_process(const Trial& trial) const {
  if (trial.rounds == 0) return round_seconds();
  return trial.evidence.spent_seconds / static_cast<double>(trial.rounds);
}

// Slow calls and slow set-up get fewer processes, but never fewer than a verdict needs.
int ProcessQuota::processes_left(const Trial& trial) const {
  if (!trial.is_running()) return 0;
  const int fewest = seconds_per_process(trial) > 5 ? 3 : 5;
  const double affordable = (1.25 * budget_seconds_ + 0.5) / seconds_per_process(trial);
  const int wanted = static_cast<int>(std::clamp<double>(affordable, fewest, usual_processes));
  return std::max(0, std::min(wanted, most_processes_) - static_cast<int>(trial.rounds));
}

SequentialTest::SequentialTest(const CasePlan& plan, const PairedRule& rule)
    : fresh_referee_(
          rule, plan.budget_seconds,
          suite_of(plan) != nullptr ? policy::benchmark_budget_seconds : policy::budget_seconds),
      referee_(fresh_referee_) {}

bool SequentialTest::has_enough(const Trial& trial) {
  if (!trial.metric_is_paired)
    return trial.sides[0].measured.processes.size() >= unpaired_processes;
  const PairedEvidence& evidence = trial.evidence;
  const bool has_a_few = evidence.pairs.size() >= unpaired_processes;
  const bool was_shown =
      has_a_few && evidence.spent_seconds >= std::min(policy::ungated_seconds, budget_seconds());
  const auto fails_the_gate = [&](const MetricRule& rule) {
    return is_surely_worse(evidence, rule);
  };
  // No doubt about the time is worth more than the budget once another metric has failed the case.
  const auto is_moot = [&] {
    return evidence.spent_seconds >= budget_seconds() &&
           evidence.pairs.size() >= referee_.least_pairs() &&
           std::ranges::any_of(trial.other_rules, fails_the_gate);
  };
  if (!referee_.has_enough(evidence) && (trial.is_gated ? !is_moot() : !was_shown)) return false;
  return (has_a_few && evidence.spent_seconds >= budget_seconds()) ||
         std::ranges::none_of(trial.other_rules, [&](const MetricRule& rule) {
           return wants_more_pairs(evidence, rule);
         });
}

std::optional<CaseDiff> SequentialTest::verdict(const Trial& trial) const {
  if (!trial.is_running() || !trial.metric_is_paired || trial.evidence.pairs.empty()) {
    return std::nullopt;
  }
  CaseDiff diff = referee_.verdict(trial.evidence);
  for (const MetricRule& rule : trial.other_rules) {
    if (auto other = judge_other(trial.evidence, rule)) diff.metrics.push_back(std::move(*other));
  }
  return diff;
}

double SequentialTest::round_seconds() const {
  return std::clamp(budget_seconds() / 100, 0.02, 0.1);
}

}  // namespace slowdiff
