#include "app/drivers/worker_round.hpp"

#include <algorithm>

#include "app/drivers/command_output.hpp"
#include "app/engine/record.hpp"
#include "app/engine/stopping_rule.hpp"
#include "app/workers/executor.hpp"

namespace slowdiff {
namespace {

// All that a started worker has to give, if its workload fixes the number of its samples.
std::optional<Sampled> fixed_samples_of(Worker& worker) {
  const std::uint64_t count = worker.facts().fixed_samples;
  if (count == 0) return std::nullopt;
  constexpr double ample_seconds = 60;  // they are only handed over
  const std::vector<Sample> samples = worker.sample(1, count, ample_seconds);
  return Sampled{.first_call = samples.front(), .settled = true, .samples = samples};
}

// One worker may have served several trials, as their base.
ProcessRun finish_process(Turn& turn, Batch trials, std::size_t side, Worker& worker,
                          const Sampled& sampled) {
  for (Trial* trial : trials) {
    TrialSide& own = trial->sides[side];
    if (!own.measured.processes.empty()) continue;
    own.measured.environment.merge(turn.testbed.libraries_of(*own.plan, worker));
    own.python = turn.testbed.python_of(*own.plan, worker);
    own.steps_an_optimizer = worker.facts().steps_an_optimizer;
  }
  worker.finish();
  ProcessRun run = process_run(sampled, worker.facts());
  for (Trial* trial : trials) {
    record_facts(trial->sides[side].measured, worker.facts());
    trial->sides[side].measured.processes.push_back(run);
  }
  return run;
}

}  // namespace

SampleSource source_of(Worker& worker, const CasePlan& plan, const Testbed& testbed) {
  return {.take = [&worker](std::uint64_t calls, std::uint64_t count,
                            double seconds) { return worker.sample(calls, count, seconds); },
          .now = [&testbed] { return testbed.now(); },
          .can_batch = executor_for(plan)->can_batch()};
}

ProcessRun take_samples(const Lineup& lineup, std::size_t place, Worker& worker, Sampled& all,
                        std::uint64_t count, double seconds) {
  const Sampled taken{.samples = worker.sample(all.calls_per_sample, count, seconds)};
  all.samples.insert(all.samples.end(), taken.samples.begin(), taken.samples.end());
  lineup.note_samples(place, taken.samples);
  return process_run(taken, {});
}

void sample_in_one_stretch(Turn& turn, Trial& trial, std::size_t side, Worker& worker) {
  const CasePlan& plan = turn.enter(trial, side);
  worker.start();
  if (trial.rounds == 0 && std::holds_alternative<CommandWorkload>(plan.workload)) {
    worker.look_for_python();
  }
  const std::optional<Sampled> fixed = fixed_samples_of(worker);
  const Sampled sampled = fixed ? *fixed
                                : sample_process(source_of(worker, plan, turn.testbed), plan.warmup,
                                                 trial.rule->round_seconds());
  record_output(trial.sides[side].measured, plan, worker);
  finish_process(turn, std::array{&trial}, side, worker, sampled);
}

WorkerRound::WorkerRound(Turn& turn, Batch trials)
    : turn_(turn), lineup_(turn, trials), trial_(lineup_.first()), sides_(lineup_.size()) {}

void WorkerRound::start(std::size_t place, Worker& worker) {
  Started& started = sides_[place];
  started.worker = &worker;
  // It has nothing to take turns with.
  if (trial_.is_alone()) return sample_in_one_stretch(turn_, trial_, place, worker);

  const CasePlan& plan = lineup_.enter(place);
  worker.start();
  if (std::optional<Sampled> fixed = fixed_samples_of(worker)) {
    started.sampled = std::move(*fixed);
    started.is_fixed = true;
    return lineup_.note_samples(place, started.sampled.samples);
  }
  started.sampled =
      warm_up(source_of(worker, plan, turn_.testbed), plan.warmup, trial_.rule->round_seconds());
  started.sampled.samples.clear();
  lineup_.note_untimed_run(place);
}

void WorkerRound::sample(double least_seconds) {
  if (trial_.is_alone()) return trial_.add_round({}, turn_.metric);
  // Each place gets the time that a side of one pair would.
  const double seconds = trial_.rule->round_seconds() * static_cast<double>(sides_.size()) / 2;
  std::vector<PairDraft> drafts = alternate(std::max(seconds, least_seconds));
  std::vector<ProcessRun> runs;
  for (std::size_t place = 0; place < sides_.size(); ++place) {
    lineup_.enter(place);
    Started& started = sides_[place];
    runs.push_back(finish_process(turn_, lineup_.trials_at(place), Lineup::side_at(place),
                                  *started.worker, started.sampled));
    started.has_finished = true;
  }
  lineup_.add_round(runs, std::move(drafts));
}

// The sides take turns on one CPU, so that all meet the same noise.
std::vector<PairDraft> WorkerRound::alternate(double seconds) {
  const double round_seconds = trial_.rule->round_seconds();
  const auto lacks_samples = [](const Started& side) { return side.sampled.samples.empty(); };
  double end = turn_.testbed.now() + seconds;
  std::vector<PairDraft> drafts;
  std::vector<ProcessRun> runs(sides_.size());
  do {
    const std::optional<int> cpu = turn_.shared_cpu();
    bool has_larger_batch = false;
    for (const std::size_t place : lineup_.order()) {
      const CasePlan& plan = lineup_.enter(place);
      auto& [worker, sampled, is_fixed, has_finished] = sides_[place];
      if (cpu) worker->move_to_cpu(*cpu);
      if (is_fixed) {
        runs[place] = process_run(sampled, {});
        continue;
      }
      runs[place] = take_samples(lineup_, place, *worker, sampled, 3, round_seconds / 16);
      has_larger_batch |= batch_by_warm_calls(source_of(*worker, plan, turn_.testbed),
                                              round_seconds, sampled.samples.back(), sampled);
    }
    lineup_.add_to_drafts(runs, drafts);
    // Samples of too few calls carry the cost of the clock, which could turn a result around.
    if (has_larger_batch) {
      for (Started& side : sides_) {
        if (!side.is_fixed) side.sampled.samples.clear();
      }
      drafts.clear();
      end = turn_.testbed.now() + seconds;
    }
  } while ((turn_.testbed.now() < end && !std::ranges::all_of(sides_, &Started::is_fixed)) ||
           std::ranges::any_of(sides_, lacks_samples));
  return drafts;
}

void WorkerRound::abandon() {
  for (std::size_t side = 0; side < sides_.size(); ++side) {
    if (trial_.sides[side].measured.status != Status::ok || sides_[side].has_finished) continue;
    turn_.blame(side);
    turn_.attempt(std::array{&trial_}, [&] { sides_[side].worker->finish(); });
  }
}

}  // namespace slowdiff
