#include "app/runner/benchmark_pairing.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <cmath>

#include "app/runner/benchmark_process.hpp"
#include "app/runner/record.hpp"
#include "probes/process/clock.hpp"
#include "reports/compare/alike_cases.hpp"
#include "reports/compare/longer_samples.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

using Batch = std::span<PairedCase* const>;
using Processes = std::array<std::optional<BenchmarkProcess>, 2>;

// A first pair that is cheaper than this only sizes the others.
constexpr double costly_pair_seconds = 0.4;
constexpr double longest_sample_seconds = 0.05;
constexpr double lengthening = 20, least_longer_seconds = 0.03;

const SuiteTraits& traits_of(const PairedCase& paired) {
  return suite_of(*paired.plans[1])->traits();
}

std::vector<const CasePlan*> plans_of(Batch batch, int side) {
  std::vector<const CasePlan*> plans;
  for (const PairedCase* paired : batch) plans.push_back(paired->plans[side]);
  return plans;
}

Effort effort_of(const PairedCase& paired) {
  return paired.effort.value_or(Effort{traits_of(paired).shortest_sample_seconds});
}

double sample_length(const Effort& effort) {
  return std::max(effort.sample_seconds, effort.iteration_seconds);
}

Effort effort_of(Batch batch) {
  Effort all = effort_of(*batch.front());
  for (const PairedCase* paired : batch) {
    const Effort own = effort_of(*paired);
    all = {std::max(all.sample_seconds, own.sample_seconds), std::min(all.samples, own.samples),
           std::max(all.iteration_seconds, own.iteration_seconds)};
  }
  return all;
}

// A few short samples, so that most are never preempted; longer ones where setting up is costly.
Effort effort_after(const SuiteTraits& traits, double iteration_seconds, double process_seconds) {
  const int samples = iteration_seconds > 0.2 ? 1 : 3;
  const double worthwhile = (process_seconds - iteration_seconds) / 8 / samples;
  return {std::clamp(worthwhile, traits.shortest_sample_seconds, longest_sample_seconds), samples,
          iteration_seconds};
}

// Runs `step` for each side, in the coin's order. A hook that fails ends that side of every case.
template <class Step>
void for_both_sides(Batch batch, const Turn& turn, Step step) {
  for (const int side : random_order(turn)) {
    try {
      turn.hooks.enter(*batch.front()->plans[side], batch.front()->sides[side]);
      step(side);
    } catch (const CaseEnded& ending) {
      for (PairedCase* paired : batch) paired->end(side, ending);
    }
  }
}

Processes run_processes(Batch batch, const Turn& turn, const Effort& effort) {
  Processes processes;
  const int cpu = sched_getcpu();  // the cores of a shared machine differ in speed
  for_both_sides(batch, turn,
                 [&](int side) { processes[side].emplace(plans_of(batch, side), effort, cpu); });
  return processes;
}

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

struct PairOfRuns {
  std::array<ProcessRun, 2> runs;
  double iterations = 0;  // on the side with fewer
};

// Absent if a side has ended.
std::optional<PairOfRuns> runs_of(PairedCase& paired, const Processes& processes,
                                  const Metric& metric) {
  std::array<const Case*, 2> results{};
  for (int side = 0; side < 2; ++side) {
    try {
      if (processes[side]) results[side] = &processes[side]->result_of(*paired.plans[side]);
    } catch (const CaseEnded& ending) {
      paired.end(side, ending);
    }
  }
  if (paired.is_running() && metric.depends_on_speed() &&
      std::ranges::all_of(results, does_no_work)) {
    for (const int side : {0, 1})
      paired.end(side, {Status::skipped,
                        "its loop takes no time: the compiler has probably removed its work"});
  }
  if (!paired.is_running()) return std::nullopt;

  PairOfRuns pair{{process_of(*results[0]), process_of(*results[1])}, HUGE_VAL};
  if (estimate(*results[0], metric) && estimate(*results[1], metric)) {
    const AlikeCases alike({processes[0]->report(), *results[0]},
                           {processes[1]->report(), *results[1]}, metric);
    pair.runs = {process_of(alike.base()), process_of(alike.head())};
    CaseDiff remarks{.verdict = Verdict::same};
    alike.qualify(remarks);
    paired.notes.insert(remarks.notes.begin(), remarks.notes.end());
  }
  const std::array preempted{processes[0]->preempted_in(pair.runs[0]),
                             processes[1]->preempted_in(pair.runs[1])};
  const bool corrects =
      preempted[0] && preempted[1] && !results[0]->own_clock && !results[1]->own_clock;
  for (int side = 0; side < 2; ++side) {
    ProcessRun& run = pair.runs[side];
    if (corrects) run.counter_samples[preempted_counter] = *preempted[side];
    pair.iterations = std::min(
        pair.iterations, iterations_of(*results[side]).value_or(summarised_in(*results[side])));
  }
  return pair;
}

void add_pair_from(const Processes& processes, PairedCase& paired, const Metric& metric) {
  const auto pair = runs_of(paired, processes, metric);
  if (!pair) return;
  if (!paired.effort) {
    double iteration_seconds = 0, seconds = 0;
    for (int side = 0; side < 2; ++side) {
      const std::vector<double>& samples = pair->runs[side].samples;
      if (!samples.empty()) iteration_seconds = std::max(iteration_seconds, median(samples));
      seconds += processes[side]->usage().wall;
    }
    const auto selections = static_cast<double>(processes[1]->selections());
    paired.effort = effort_after(traits_of(paired), iteration_seconds, seconds / 2 / selections);
    if (seconds < costly_pair_seconds) return;
  }
  for (int side = 0; side < 2; ++side) {
    processes[side]->record(*paired.plans[side], pair->runs[side], paired.sides[side]);
  }
  paired.add_pair({paired.sides[0].processes.back(), paired.sides[1].processes.back()}, metric);
  // A slow iteration shows in the sample that holds it.
  paired.data.samples_per_side += static_cast<std::uint64_t>(pair->iterations);
}

void pair_processes(Batch batch, const Turn& turn) {
  const Processes processes = run_processes(batch, turn, effort_of(batch));
  if (std::ranges::any_of(processes,
                          [](const auto& one) { return one && one->failed_together(); })) {
    std::vector<WaitingBenchmark> waiting;
    for (const PairedCase* paired : batch)
      waiting.push_back({paired->plans[0], paired->plans[1], 0, true});
    for (const auto& indices : batches_of(waiting)) {
      const std::vector<PairedCase*> alone = picked(batch, indices);
      const Processes own = run_processes(alone, turn, effort_of(alone));
      for (PairedCase* paired : alone) add_pair_from(own, *paired, turn.metric);
    }
    return;
  }
  for (PairedCase* paired : batch) add_pair_from(processes, *paired, turn.metric);
}

void pair_workers(Batch batch, const Turn& turn) {
  std::array<std::optional<Worker>, 2> workers;
  const double start = monotonic_seconds();
  // Both start before either is awaited, which halves the wait.
  for_both_sides(batch, turn, [&](int side) {
    const CasePlan& first = *batch.front()->plans[side];
    workers[side].emplace(recipe_of(plans_of(batch, side)), timeout_of(first));
    // The other side's wrapper may write over this one's files.
    if (suite_of(first)->command().stop) workers[side]->await_ready();
  });
  for_both_sides(batch, turn, [&](int side) {
    if (workers[side] && workers[side]->is_alive()) workers[side]->await_ready();
  });
  const double share = (monotonic_seconds() - start) / static_cast<double>(batch.size());
  for (PairedCase* paired : batch) {
    if (!paired->is_running() || !workers[0]->is_alive() || !workers[1]->is_alive()) break;
    const double spent_before = paired->data.spent_seconds;
    take_pair_in({&*workers[0], &*workers[1]}, *paired, turn, share);
    // A test that is slow itself has had its budget.
    const double own_seconds = paired->data.spent_seconds - spent_before;
    paired->data.shares_dear_starts |=
        batch.size() > 1 && own_seconds < share * static_cast<double>(batch.size());
  }
  for (auto& worker : workers) {
    if (worker) worker->dismiss();
  }
  for (auto& worker : workers) {
    if (worker) worker->await_exit();
  }
}

double spent_on(Batch batch) {
  double seconds = 0;
  for (const PairedCase* paired : batch) seconds += paired->data.spent_seconds;
  return seconds;
}

}  // namespace

std::vector<std::vector<std::size_t>> batches_of(Batch cases, const Metric& metric) {
  std::vector<WaitingBenchmark> waiting;
  for (const PairedCase* paired : cases) {
    const Effort effort = effort_of(*paired);
    waiting.push_back({paired->plans[0], paired->plans[1],
                       (1 + effort.samples) * sample_length(effort),
                       paired->has_restarted || metric.is(Metric::Kind::memory)});
  }
  return batches_of(waiting);
}

void pair_benchmarks(Batch batch, const Turn& turn) {
  const double start = monotonic_seconds(), spent_before = spent_on(batch);
  const bool has_workers = traits_of(*batch.front()).driven == SuiteTraits::Driven::as_worker;
  has_workers ? pair_workers(batch, turn) : pair_processes(batch, turn);
  const double uncharged = monotonic_seconds() - start - (spent_on(batch) - spent_before);
  for (PairedCase* paired : batch)
    paired->data.spent_seconds += uncharged / static_cast<double>(batch.size());
}

bool restart_with_longer_samples(PairedCase& paired, const CaseDiff& judged, const Turn& turn) {
  const auto own_seconds = traits_of(paired).own_sample_seconds;
  if (!own_seconds || !paired.effort || !turn.metric.depends_on_speed()) return false;
  const double length = sample_length(*paired.effort);
  const Effort longer{std::min({std::max(lengthening * length, least_longer_seconds), *own_seconds,
                                turn.budget_seconds / 10}),
                      1, paired.effort->iteration_seconds};
  if (longer.sample_seconds < 3 * length) return false;

  std::vector<double> ratios;
  for (LongerSamples said = LongerSamples::undecided; said != LongerSamples::disagree;
       said = compare_longer_samples(judged, ratios)) {
    if (said == LongerSamples::agree) return false;
    const auto pair =
        runs_of(paired, run_processes(std::array{&paired}, turn, longer), turn.metric);
    if (!pair) return false;
    const auto base = undisturbed_samples_of(pair->runs[0], turn.metric);
    const auto head = undisturbed_samples_of(pair->runs[1], turn.metric);
    if (base.empty() || head.empty() || median(base) <= 0 || median(head) <= 0) return false;
    ratios.push_back(median(head) / median(base));
  }
  paired.notes.insert(fmt::format(
      "samples of {} gave {}, which longer ones did not bear out; so they were lengthened",
      format_seconds(length), format_change(*judged.ratio)));
  paired.effort = longer;
  paired.has_restarted = true;
  paired.data = {};
  for (Case& side : paired.sides) side.processes.clear();
  return true;
}

}  // namespace slowdiff
