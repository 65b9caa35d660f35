#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "app/drivers/drivers.hpp"
#include "app/drivers/harness_process.hpp"
#include "app/drivers/suite_batches.hpp"
#include "app/engine/stopping_rule.hpp"
#include "reports/compare/alike_cases.hpp"
#include "reports/compare/longer_samples.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

// A first pair that is cheaper than this only sizes the others.
constexpr double costly_pair_seconds = 0.4;
constexpr double longest_sample_seconds = 0.05;
constexpr double lengthening = 20, least_longer_seconds = 0.03;

// One process for each side, unless its hook failed.
struct HarnessRound {
  std::vector<std::size_t> order;
  std::vector<std::optional<HarnessProcess>> processes;
  std::vector<std::size_t> predecessors;  // the side, of any case, that ran just before each
};

// What a round gave of one benchmark.
struct BenchmarkRuns {
  std::vector<ProcessRun> runs;
  double iterations = HUGE_VAL;  // on the side with fewest
};

double summarised_in(const Case& result) {
  const auto wall = result.summaries.find("wall");
  return wall != result.summaries.end() ? static_cast<double>(wall->second.count.value_or(0)) : 0;
}

// What a harness then reports is the cost of reading its clock, over as many iterations as it
// allows.
bool does_no_work(const Case* result) {
  constexpr double least_seconds = 5e-12;
  return result->seconds && result->seconds->median < least_seconds;
}

// No harness says what load did to an iteration, so it gets its share of the whole process's usage.
Sample usage_per_iteration(const Sample& usage, const ProcessRun& run) {
  Sample share;
  if (run.gpu_samples.empty() && usage.wall > 0) {
    add_scaled(share, usage, mean(run.samples) / usage.wall);
  }
  share.wall = median(run.samples);
  return share;
}

// For a later diff.
void store_usage(const Sample& usage, ProcessRun& run) {
  if (run.samples.empty() || !run.gpu_samples.empty() || usage.wall == 0) return;
  const Sample share = usage_per_iteration(usage, run);
  run.counter_samples["run_queue_seconds"] = {share.run_queue};
  run.counter_samples["context_switches"] = {share.context_switches};
  run.counter_samples["voluntary_context_switches"] = {share.voluntary_context_switches};
  if (!run.cpu_samples.empty()) return;
  for (const double wall : run.samples) run.cpu_samples.push_back(wall * usage.cpu / usage.wall);
}

// A few short samples, so that most are never preempted; longer ones where setting up is costly.
// Returns whether the round that sized them was too costly to throw away.
bool size_samples(Trial& trial, const HarnessRound& round, const std::vector<ProcessRun>& runs) {
  double iteration_seconds = 0, seconds = 0;
  for (const std::size_t side : round.order) {
    const std::vector<double>& samples = runs[side].samples;
    if (!samples.empty()) iteration_seconds = std::max(iteration_seconds, median(samples));
    seconds += round.processes[side]->usage().wall;
  }
  const double own_seconds =
      seconds / static_cast<double>(runs.size() * round.processes.back()->selections());
  const int samples = iteration_seconds > 0.2 ? 1 : 3;
  const double worthwhile = (own_seconds - iteration_seconds) / 8 / samples;
  const double shortest = suite_of(trial.plan())->traits().shortest_sample_seconds;
  trial.effort = {std::clamp(worthwhile, shortest, longest_sample_seconds), samples,
                  iteration_seconds};
  return seconds >= costly_pair_seconds;
}

class HarnessSource final : public Source {
 public:
  explicit HarnessSource(Turn& turn) : turn_(turn) {}

  void measure_round() override {
    const HarnessRound round = run(turn_.batch, effort_of(turn_.batch));
    if (std::ranges::none_of(round.processes,
                             [](const auto& one) { return one && one->failed_together(); })) {
      for (Trial* trial : turn_.batch) add(round, *trial);
      return;
    }
    for (const auto& batch : smallest_batches(turn_.batch)) {
      const HarnessRound own = run(batch, effort_of(batch));
      for (Trial* trial : batch) add(own, *trial);
    }
  }

  // Our samples are far shorter than the harness's own, and so weigh a cost that comes once, or
  // seldom, differently.
  bool confirms(Trial& trial, const CaseDiff& verdict) override {
    const auto own_seconds = suite_of(trial.plan())->traits().own_sample_seconds;
    if (!own_seconds || !trial.effort || !turn_.metric.depends_on_speed()) return true;
    const double length = sample_length(*trial.effort);
    const Effort longer{std::min({std::max(lengthening * length, least_longer_seconds),
                                  *own_seconds, trial.rule->budget_seconds() / 10}),
                        1, trial.effort->iteration_seconds};
    if (longer.sample_seconds < 3 * length) return true;

    std::vector<double> ratios;
    for (LongerSamples said = LongerSamples::undecided; said != LongerSamples::disagree;
         said = compare_longer_samples(verdict, ratios)) {
      if (said == LongerSamples::agree) return true;
      const auto pair = runs_of(run(std::array{&trial}, longer), trial);
      if (!pair) return true;
      const auto base = undisturbed_samples_of(pair->runs[0], turn_.metric);
      const auto head = undisturbed_samples_of(pair->runs[1], turn_.metric);
      if (base.empty() || head.empty() || median(base) <= 0 || median(head) <= 0) return true;
      ratios.push_back(median(head) / median(base));
    }
    trial.notes.insert(fmt::format(
        "samples of {} gave {}, which longer ones did not bear out; so they were lengthened",
        format_seconds(length), format_change(*verdict.ratio)));
    trial.effort = longer;
    return false;
  }

 private:
  HarnessRound run(Batch batch, const Effort& effort) {
    HarnessRound round{turn_.order()};
    round.processes.resize(round.order.size());
    round.predecessors.resize(round.order.size());
    const std::optional<int> cpu = turn_.shared_cpu();
    for (const std::size_t side : round.order) {
      round.predecessors[side] = turn_.last_entered;
      turn_.attempt(batch, [&] {
        turn_.enter(*batch.front(), side);
        round.processes[side].emplace(turn_.testbed, plans_of(batch, side), effort, cpu);
      });
    }
    return round;
  }

  void add(const HarnessRound& round, Trial& trial) {
    auto found = runs_of(round, trial);
    if (!found) return;
    std::vector<ProcessRun>& runs = found->runs;
    if (!trial.is_alone() && !trial.effort && !size_samples(trial, round, runs)) {
      return trial.note_untimed_run(round.order.back());
    }
    for (const std::size_t side : round.order) {
      const HarnessProcess& process = *round.processes[side];
      Case& measured = trial.sides[side].measured;
      process.record(*trial.sides[side].plan, runs[side], measured);
      if (trial.is_alone() && !measured.own_clock) store_usage(process.usage(), runs[side]);
      if (!runs[side].samples.empty()) {
        Sample usage = usage_per_iteration(process.usage(), runs[side]);
        // They may be a runtime's, a set-up's or another benchmark's, and so must excuse nothing.
        usage.voluntary_context_switches = 0;
        trial.note_predecessor(round.predecessors[side]);
        trial.note_samples(side, std::array{usage});
      }
      measured.processes.push_back(runs[side]);
    }
    trial.add_round(runs, turn_.metric);
    // A slow iteration shows in the sample that holds it.
    trial.evidence.samples_per_side += static_cast<std::uint64_t>(found->iterations);
  }

  // Absent if a side has ended.
  std::optional<BenchmarkRuns> runs_of(const HarnessRound& round, Trial& trial) {
    const std::vector<const Case*> results = results_of(round, trial);
    if (!trial.is_running()) return std::nullopt;
    BenchmarkRuns found;
    for (const Case* result : results) {
      found.runs.push_back(process_of(*result));
      found.iterations =
          std::min(found.iterations, iterations_of(*result).value_or(summarised_in(*result)));
    }
    const auto has_metric = [&](const Case* one) {
      return estimate(*one, turn_.metric).has_value();
    };
    if (!trial.is_alone() && std::ranges::all_of(results, has_metric)) {
      const AlikeCases alike({round.processes[0]->report(), *results[0]},
                             {round.processes[1]->report(), *results[1]}, turn_.metric);
      found.runs = {process_of(alike.base()), process_of(alike.head())};
      CaseDiff remarks{.verdict = Verdict::same};
      alike.qualify(remarks);
      trial.notes.insert(remarks.notes.begin(), remarks.notes.end());
    }

    // All sides are corrected for preemption, or none.
    std::vector<std::vector<double>> preempted;
    for (std::size_t side = 0; side < results.size(); ++side) {
      const auto seconds = round.processes[side]->preempted_in(found.runs[side]);
      if (!seconds || results[side]->own_clock) return found;
      preempted.push_back(*seconds);
    }
    for (std::size_t side = 0; side < results.size(); ++side) {
      found.runs[side].counter_samples[preempted_counter] = preempted[side];
    }
    return found;
  }

  std::vector<const Case*> results_of(const HarnessRound& round, Trial& trial) {
    std::vector<const Case*> results;
    for (std::size_t side = 0; side < trial.sides.size(); ++side) {
      if (!round.processes[side]) continue;
      turn_.blame(side);
      turn_.attempt(std::array{&trial}, [&] {
        results.push_back(&round.processes[side]->result_of(*trial.sides[side].plan));
      });
    }
    if (trial.is_running() && !trial.is_alone() && turn_.metric.depends_on_speed() &&
        std::ranges::all_of(results, does_no_work)) {
      for (const std::size_t side : round.order) {
        trial.end(side, {Status::skipped,
                         "its loop takes no time: the compiler has probably removed its work"});
      }
    }
    return results;
  }

  Turn& turn_;
};

}  // namespace

const Driver harness_driver{open_source<HarnessSource>, suite_batches};

}  // namespace slowdiff
