#include "app/drivers/runs_in_turns.hpp"

#include <algorithm>
#include <cmath>

#include "app/engine/stopping_rule.hpp"
#include "reports/compare/policy.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"

namespace slowdiff {
namespace {

using State = RunsInTurns::State;

std::vector<double> log_ratios(const std::vector<Pair>& pairs) {
  std::vector<double> logs;
  logs.reserve(pairs.size());
  for (const Pair& pair : pairs) logs.push_back(std::log(pair.head / pair.base));
  return logs;
}

std::vector<Pair> whole_pairs(const Trial& trial) {
  std::vector<Pair> whole;
  const std::vector<Pair>& pairs = trial.evidence.undisturbed_pairs;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    if (!trial.in_turns.pairs.contains(i)) whole.push_back(pairs[i]);
  }
  return whole;
}

bool would_gain(const Turn& turn, const Trial& trial) {
  const auto& pairs = trial.evidence.undisturbed_pairs;
  const bool is_time = turn.metric.is(Metric::Kind::wall) || turn.metric.is(Metric::Kind::cpu);
  if (!is_time || pairs.size() < policy::whole_pairs_before_turns ||
      pairs.back().base < policy::shortest_run_in_turns_seconds) {
    return false;
  }
  const std::vector<double> logs = log_ratios(pairs);
  const double room = std::abs(std::abs(median(logs)) - std::log1p(trial.rule->threshold()));
  return standard_deviation(logs) > std::max(room / 2, policy::deviation_in_turns);
}

bool is_safe(Turn& turn, Trial& trial) {
  double memory = 0;
  for (const TrialSide& side : trial.sides) {
    const double waits =
        side.total.voluntary_context_switches / static_cast<double>(side.sample_count);
    if (has_hooks(*side.plan) || waits > policy::most_waits_in_turns) return false;
    memory += static_cast<double>(side.peak_memory_bytes);
  }
  return trial.evidence.works_on_one_thread && 2 * memory < turn.testbed.free_memory_bytes() &&
         std::ranges::all_of(
             turn.order(),
             [&](std::size_t side) { return turn.testbed.only_computes(turn.enter(trial, side)); });
}

void give_up_turns(Trial& trial) {
  const bool has_pairs = !trial.in_turns.pairs.empty();
  trial.in_turns = {.state = State::refused};
  if (!has_pairs) return;
  trial.restart();
  trial.rule->restart();
}

}  // namespace

void consider_turns(Turn& turn, Trial& trial) {
  RunsInTurns& turns = trial.in_turns;
  if (turns.state == State::untried && would_gain(turn, trial)) {
    turns.state = is_safe(turn, trial) ? State::taken : State::refused;
  }
}

bool add_pair_in_turns(Turn& turn, Trial& trial, Worker& launcher) {
  RunsInTurns& turns = trial.in_turns;
  if (turns.state != State::taken ||
      trial.evidence.pairs.size() % policy::pairs_per_whole_pair == 0)
    return false;

  const std::size_t first = turn.order()[0];
  launcher.choose_slot(first);
  std::vector<Sample> samples = launcher.sample_in_turns();
  // A wait is no part of a CPU time. And a failure of a side's own shows again in a whole run.
  if (samples.empty() || std::ranges::any_of(samples, [](const Sample& sample) {
        return sample.voluntary_context_switches > policy::most_waits_in_turns;
      })) {
    give_up_turns(trial);
    return false;
  }
  if (first == 1) std::swap(samples[0], samples[1]);
  std::vector<double> bases;
  for (const Pair& pair : whole_pairs(trial)) bases.push_back(pair.base);
  const double base = median(bases), head = base * samples[1].cpu / samples[0].cpu;
  turns.pairs.insert(trial.evidence.pairs.size());
  turns.stretches.push_back(samples[0].cpu / base);
  trial.add_pair({base, head, base, head});
  return true;
}

bool whole_runs_agree(Trial& trial, double threshold) {
  const RunsInTurns& turns = trial.in_turns;
  if (turns.pairs.empty()) return true;
  std::vector<Pair> in_turns;
  for (const std::size_t index : turns.pairs) in_turns.push_back(trial.evidence.pairs[index]);
  const double ratio = typical_ratio(in_turns, 1, Looks::once).ratio, margin = 1 + threshold / 2;
  const std::optional<Interval> whole =
      typical_ratio(whole_pairs(trial), policy::error_of_whole_runs, Looks::once).interval;
  // Work that runs for a fixed time does less in turns, and work that lives in the caches far more.
  const bool agree =
      std::abs(std::log(median(turns.stretches))) < std::log(policy::most_stretch_in_turns) &&
      whole && ratio > whole->low / margin && ratio < whole->high * margin;
  if (agree) {
    trial.notes.insert("in most pairs the two ran at once, in turns on one CPU; whole runs agree");
  } else {
    trial.in_turns = {.state = State::refused};
  }
  return agree;
}

}  // namespace slowdiff
