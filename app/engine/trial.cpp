#include "app/engine/trial.hpp"

#include <algorithm>
#include <utility>

#include "app/engine/record.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"

namespace slowdiff {
namespace {

using PairValues = std::array<std::vector<double>, 2>;

PairValues raw_values(std::span<const ProcessRun> runs, const Metric& metric) {
  return {samples_of(runs[0], metric), samples_of(runs[1], metric)};
}

PairValues undisturbed_values(std::span<const ProcessRun> runs, const Metric& metric) {
  return {undisturbed_samples_of(runs[0], metric), undisturbed_samples_of(runs[1], metric)};
}

bool are_positive(const PairValues& values) {
  return std::ranges::all_of(values, [](auto& side) { return !side.empty() && median(side) > 0; });
}

void add_ratio(const PairValues& values, std::vector<double>& ratios) {
  if (are_positive(values)) ratios.push_back(median(values[1]) / median(values[0]));
}

std::optional<Pair> pair_of(const PairValues& values, const std::vector<double>& ratios) {
  if (!are_positive(values)) return std::nullopt;
  const double base = median(values[0]);
  return Pair{.base = base,
              .head = ratios.empty() ? median(values[1]) : base * median(ratios),
              .base_mean = mean(values[0]),
              .head_mean = mean(values[1])};
}

double median_of(std::span<const Sample> samples, double Sample::* field) {
  std::vector<double> values;
  values.reserve(samples.size());
  for (const Sample& sample : samples) values.push_back(sample.*field);
  return median(values);
}

}  // namespace

void PairDraft::add(std::span<const ProcessRun> runs, const Metric& metric) {
  add_ratio(raw_values(runs, metric), ratios_);
  add_ratio(undisturbed_values(runs, metric), undisturbed_ratios_);
}

Trial::Trial(Plans plans) {
  for (const CasePlan* plan : plans) sides.push_back({plan, new_case(*plan)});
  for (std::size_t side = 0; side < sides.size(); ++side) {
    if (const auto ending = ending_from_listing(*plans[side])) end(side, *ending);
  }
}

bool Trial::is_running() const {
  return std::ranges::all_of(sides, [](auto& side) { return side.measured.status == Status::ok; });
}

bool Trial::may_share_its_base() const {
  return !sides[0].plan->shared_id.empty() && !has_hooks(*sides[0].plan) && !has_hooks(plan()) &&
         in_turns.state != RunsInTurns::State::taken;
}

const MetricRule* Trial::memory_rule() const {
  const auto found = std::ranges::find_if(
      other_rules, [](const MetricRule& other) { return other.metric.is(Metric::Kind::memory); });
  return found == other_rules.end() ? nullptr : &*found;
}

void Trial::end(std::size_t side, const CaseEnded& ending) {
  record_ending(sides[side].measured, ending);
  // bisect reads a time-out of the head as slow only if the base ran.
  head_timed_out = sides[0].measured.status == Status::ok && (head_timed_out || ending.timed_out);
}

void Trial::note_samples(std::size_t side, std::span<const Sample> samples) {
  if (is_alone()) return;
  TrialSide& own = sides[side];
  for (const Sample& sample : samples) add_scaled(own.total, sample, 1);
  own.sample_count += samples.size();
  evidence.works_on_one_thread = std::ranges::all_of(sides, works_on_one_thread, &TrialSide::total);

  SideEvidence& runs = evidence.sides[side];
  runs.hand_overs = own.total.voluntary_context_switches / static_cast<double>(own.sample_count);
  runs.cpu_seconds.push_back(median_of(samples, &Sample::cpu));
  if (const auto before = std::exchange(last_side_, side)) {
    (before == side ? runs.after_itself : runs.after_other)
        .push_back(median_of(samples, &Sample::wall));
  }
}

void Trial::add_round(std::span<const ProcessRun> runs, const Metric& metric,
                      const PairDraft& draft) {
  ++rounds;
  if (is_alone()) return;
  for (const MetricRule& other : other_rules) {
    if (const std::optional<Pair> own = pair_of(raw_values(runs, other.metric), {})) {
      evidence.other_pairs[other.metric.name].push_back(*own);
    }
  }
  const PairValues values = raw_values(runs, metric);
  const std::optional<Pair> pair = pair_of(values, draft.ratios_);
  metric_is_paired &= pair.has_value();
  if (!pair) return;
  evidence.pairs.push_back(*pair);
  evidence.undisturbed_pairs.push_back(
      pair_of(undisturbed_values(runs, metric), draft.undisturbed_ratios_).value_or(*pair));
  evidence.samples_per_side += std::min(values[0].size(), values[1].size());
}

void Trial::add_pair(const Pair& pair) {
  ++rounds;
  last_side_.reset();
  evidence.pairs.push_back(pair);
  evidence.undisturbed_pairs.push_back(pair);
  ++evidence.samples_per_side;
}

void Trial::restart() {
  evidence = {};
  has_restarted = true;
  is_done = false;
  for (TrialSide& side : sides) {
    side.measured.processes.clear();
    side.total = {};
    side.sample_count = 0;
  }
}

std::vector<const CasePlan*> plans_of(Batch batch, std::size_t side) {
  std::vector<const CasePlan*> plans;
  for (const Trial* trial : batch) plans.push_back(trial->sides[side].plan);
  return plans;
}

}  // namespace slowdiff
