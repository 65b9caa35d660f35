#include "app/runner/pairing.hpp"

#include <sched.h>

#include <algorithm>

#include "app/runner/command_output.hpp"
#include "app/runner/kernel_time.hpp"
#include "app/runner/record.hpp"
#include "probes/process/clock.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"

namespace slowdiff {
namespace {

using Runs = std::array<ProcessRun, 2>;

bool are_positive(const PairDraft::Values& values) {
  return std::ranges::all_of(values, [](auto& side) { return !side.empty() && median(side) > 0; });
}

PairDraft::Values values_of(const Runs& runs, const Metric& metric, bool undisturbed) {
  const auto of = [&](const ProcessRun& run) {
    return undisturbed ? undisturbed_samples_of(run, metric) : samples_of(run, metric);
  };
  return {of(runs[0]), of(runs[1])};
}

// A hook may put the other side's modules in place.
bool imports_ahead(const CasePlan* plan) {
  return std::holds_alternative<PythonWorkload>(plan->workload) && plan->before.empty() &&
         plan->after.empty();
}

class TurnTaker {
 public:
  TurnTaker(PairedCase& paired, const Turn& turn) : paired_(paired), turn_(turn) {}

  void run() {
    try {
      if (turn_.metric.is(Metric::Kind::kernel)) {
        while (pair_kernel_times()) {
        }
      } else if (const auto shared =
                     executor_for(*paired_.plans[0])->recipe_with(*paired_.plans[1])) {
        pair_commands(*shared);
      } else {
        while (pair_workers()) {
        }
      }
    } catch (const CaseEnded& ending) {
      paired_.end(side_, ending);
    }
    charge_time();
  }

  // Whatever becomes of one side, the other starts and finishes the case too, so that both keep
  // their places in the list.
  void run_in(const std::array<Worker*, 2>& workers, double starting_seconds) {
    const auto attempt = [&](auto step) {
      try {
        step();
      } catch (const CaseEnded& ending) {
        paired_.end(side_, ending);
      }
    };
    std::array<Sampled, 2> sampled;
    const int cpu = sched_getcpu();
    for (const int side : random_order(turn_)) {
      if (cpu >= 0) workers[side]->move_to_cpu(cpu);
      attempt([&] { sampled[side] = start_side(side, *workers[side]); });
    }
    if (paired_.is_running())
      attempt([&] { alternate(workers, sampled, std::min(starting_seconds / 3, 0.1)); });
    for (side_ = 0; side_ < 2 && !paired_.is_running(); ++side_) {
      const bool is_inside = paired_.sides[side_].status == Status::ok && !has_finished_[side_];
      if (is_inside) attempt([&] { workers[side_]->finish(); });
    }
    charge_time();
  }

 private:
  const CasePlan& enter(int side) {
    side_ = side;
    turn_.hooks.enter(*paired_.plans[side], paired_.sides[side]);
    return *paired_.plans[side];
  }

  void charge_time() {
    const double now = monotonic_seconds();
    paired_.data.spent_seconds += now - std::exchange(charged_until_, now);
  }

  // Samples the side that was entered, and adds the samples to `all`.
  ProcessRun take(Worker& worker, Sampled& all, std::uint64_t count, double seconds) {
    const Sampled taken{.samples = worker.sample(all.calls_per_sample, count, seconds)};
    all.samples.insert(all.samples.end(), taken.samples.begin(), taken.samples.end());
    for (const Sample& sample : taken.samples) add_scaled(paired_.totals[side_], sample, 1);
    ProcessRun run = process_run(taken, {.peak_memory_bytes = worker.facts().peak_memory_bytes});
    if (const auto before = std::exchange(paired_.last_side, side_)) {
      RunsInTurn& runs = paired_.data.in_turn[side_];
      (*before == side_ ? runs.after_itself : runs.after_other).push_back(median(run.samples));
    }
    return run;
  }

  // Returns whether to go on.
  bool add_pair(const Runs& runs, const PairDraft& raw = {}, const PairDraft& undisturbed = {}) {
    charge_time();
    paired_.add_pair(runs, turn_.metric, raw, undisturbed);
    return turn_.wants_more();
  }

  // Every run of a command is a fresh process. One launcher starts both sides, so that the CPU that
  // it happens to sit on favours neither.
  void pair_commands(const WorkerRecipe& shared) {
    Worker launcher(shared, timeout_of(*paired_.plans[1]));
    launcher.start();
    std::array<Sampled, 2> sampled;
    std::array<WorkerFacts, 2> facts;
    const bool is_first_turn = paired_.sides[0].processes.empty();
    // The base first, so that a time-out of the head is known to be its own.
    for (int side = 0; side < 2 && is_first_turn; ++side) {
      const CasePlan& plan = enter(side);
      launcher.choose_slot(side);
      sampled[side] = warm_up(source_of(launcher, plan), plan.warmup, 0.02);
      sampled[side].samples.clear();
      record_libraries(paired_.sides[side], plan, launcher);
      paired_.last_side = side;
    }
    if (is_first_turn) {
      record_outputs(paired_.sides, paired_.plans, launcher, [&](int side) {
        enter(side);
        paired_.last_side = side;
      });
    }

    Runs runs;
    do {
      for (const int side : random_order(turn_)) {
        enter(side);
        launcher.choose_slot(side);
        runs[side] = take(launcher, sampled[side], 1, 0);
        facts[side].peak_memory_bytes =
            std::max(facts[side].peak_memory_bytes, launcher.facts().peak_memory_bytes);
      }
    } while (add_pair(runs));

    for (int side = 0; side < 2; ++side) {
      ProcessRun run = process_run(sampled[side], facts[side]);
      if (!is_first_turn) {
        run.first_call.reset();
        run.warmup_calls.reset();
        run.settled.reset();
      }
      paired_.sides[side].processes.push_back(std::move(run));
    }
  }

  double pair_seconds() const { return std::clamp(turn_.budget_seconds / 100, 0.02, 0.1); }

  // Two fresh workers are one pair. They import side by side, but the rest of a set-up may need a
  // file or a port to itself, and a first call is timed.
  bool pair_workers() {
    const double start = monotonic_seconds();
    std::array<std::optional<Worker>, 2> workers;
    std::array<Sampled, 2> sampled;
    const auto order = paired_.sides[0].processes.empty() ? std::array{0, 1} : random_order(turn_);
    const auto launch = [&](int side) -> Worker& {
      const CasePlan& plan = enter(side);
      return workers[side].emplace(executor_for(plan)->recipe(), timeout_of(plan));
    };
    if (std::ranges::all_of(paired_.plans, imports_ahead)) {
      for (const int side : order) launch(side).begin_imports();
      for (const int side : order) workers[side_ = side]->await_ready();
    }
    for (const int side : order) {
      sampled[side] = start_side(side, workers[side] ? *workers[side] : launch(side));
    }
    return alternate({&*workers[0], &*workers[1]}, sampled, (monotonic_seconds() - start) / 8);
  }

  // A first process of each side, with no tracer, gives wall time and verifies the result.
  bool pair_kernel_times() {
    constexpr int most_vain_tries = 5;
    std::uint64_t calls = UINT64_MAX;
    for (int side = 0; side < 2; ++side) {
      Case& measured = paired_.sides[side];
      if (measured.processes.empty()) {
        const CasePlan& plan = enter(side);
        Worker worker(executor_for(plan)->recipe(), timeout_of(plan));
        measure_in(worker, plan, pair_seconds(), measured);
      }
      calls = std::min(calls, measured.processes.front().calls_per_sample.value_or(1));
    }
    std::array<KernelTimes, 2> times;
    Runs runs;
    for (const int side : random_order(turn_)) {
      times[side] = time_kernels(enter(side), calls, pair_seconds());
      runs[side].calls_per_sample = calls;
      record_kernel_times(times[side], runs[side], paired_.sides[side]);
    }
    if (are_positive(values_of(runs, turn_.metric, false))) {
      paired_.vain_tries = 0;
      for (int side = 0; side < 2; ++side) paired_.sides[side].processes.push_back(runs[side]);
      return add_pair(runs);
    }
    const bool is_last_try = ++paired_.vain_tries == most_vain_tries;
    for (int side = 0; side < 2; ++side) {
      const KernelTimes& traced = times[side];
      if (!traced.samples.empty() && median(traced.samples) > 0) continue;
      if (traced.may_pass && !is_last_try) continue;
      const std::string& failure = traced.failure;
      paired_.end(side,
                  {traced.is_lost ? Status::failed : Status::skipped,
                   "it has no kernel time: " +
                       (failure.empty() ? "most of its calls run nothing on the GPU" : failure)});
    }
    return paired_.is_running();
  }

  Sampled start_side(int side, Worker& worker) {
    const CasePlan& plan = enter(side);
    worker.start();
    if (const auto fixed = fixed_samples_of(worker)) {
      for (const Sample& sample : fixed->samples) add_scaled(paired_.totals[side], sample, 1);
      return *fixed;
    }
    Sampled sampled = warm_up(source_of(worker, plan), plan.warmup, pair_seconds());
    paired_.last_side = side;
    sampled.samples.clear();
    return sampled;
  }

  // They take turns on one CPU, so that both meet the same noise. Returns whether to go on.
  bool alternate(const std::array<Worker*, 2>& workers, std::array<Sampled, 2>& sampled,
                 double worthwhile_seconds) {
    const bool is_first_pair = paired_.sides[0].processes.empty();
    PairDraft raw, undisturbed;
    // Where starting is costly, each pair is made to count.
    const double seconds = std::max(pair_seconds(), worthwhile_seconds);
    double end = monotonic_seconds() + seconds;
    const auto is_fixed = [](const Worker* worker) { return worker->facts().fixed_samples > 0; };
    Runs runs;
    do {
      const int cpu = sched_getcpu();
      bool has_larger_batch = false;
      for (const int side : random_order(turn_)) {
        const CasePlan& plan = enter(side);
        if (cpu >= 0) workers[side]->move_to_cpu(cpu);
        if (is_fixed(workers[side])) {
          runs[side] = process_run(sampled[side], {});
          continue;
        }
        runs[side] = take(*workers[side], sampled[side], 3, pair_seconds() / 16);
        runs[side].peak_memory_bytes.reset();  // it is the process's, not the round's
        has_larger_batch |= batch_by_warm_calls(source_of(*workers[side], plan), pair_seconds(),
                                                sampled[side].samples.back(), sampled[side]);
      }
      raw.add_round(values_of(runs, turn_.metric, false));
      undisturbed.add_round(values_of(runs, turn_.metric, true));
      // Samples of too few calls carry the cost of the clock, which could turn a result around.
      if (has_larger_batch) {
        for (int side = 0; side < 2; ++side) {
          if (!is_fixed(workers[side])) sampled[side].samples.clear();
        }
        raw = undisturbed = {};
        end = monotonic_seconds() + seconds;
      }
    } while ((monotonic_seconds() < end && !std::ranges::all_of(workers, is_fixed)) ||
             sampled[0].samples.empty() || sampled[1].samples.empty());

    for (int side = 0; side < 2; ++side) {
      const CasePlan& plan = enter(side);
      Case& measured = paired_.sides[side];
      if (is_first_pair) record_libraries(measured, plan, *workers[side]);
      workers[side]->finish();
      has_finished_[side] = true;
      record_facts(measured, workers[side]->facts());
      runs[side] = process_run(sampled[side], workers[side]->facts());
      measured.processes.push_back(runs[side]);
    }
    return add_pair(runs, raw, undisturbed);
  }

  PairedCase& paired_;
  const Turn& turn_;
  int side_ = 0;  // the one that is running
  std::array<bool, 2> has_finished_{};
  double charged_until_ = monotonic_seconds();
};

}  // namespace

void PairDraft::add_round(const Values& values) {
  if (are_positive(values)) ratios_.push_back(median(values[1]) / median(values[0]));
}

std::optional<Pair> PairDraft::finish(const Values& values) const {
  if (!are_positive(values)) return std::nullopt;
  const double base = median(values[0]);
  return Pair{.base = base,
              .head = ratios_.empty() ? median(values[1]) : base * median(ratios_),
              .base_mean = mean(values[0]),
              .head_mean = mean(values[1])};
}

void PairedCase::end(int side, const CaseEnded& ending) {
  record_ending(sides[side], ending);
  // bisect reads a time-out of the head as slow only if the base ran.
  head_timed_out = sides[0].status == Status::ok && (head_timed_out || ending.timed_out);
}

void PairedCase::add_pair(const Runs& runs, const Metric& metric, const PairDraft& raw,
                          const PairDraft& undisturbed) {
  const auto values = values_of(runs, metric, false);
  const std::optional<Pair> pair = raw.finish(values);
  metric_is_paired &= pair.has_value();
  if (!pair) return;
  data.pairs.push_back(*pair);
  data.samples_per_side += std::min(values[0].size(), values[1].size());
  data.undisturbed_pairs.push_back(
      undisturbed.finish(values_of(runs, metric, true)).value_or(*pair));
  data.works_on_one_thread = std::ranges::all_of(totals, works_on_one_thread);
}

std::array<int, 2> random_order(const Turn& turn) {
  return turn.coin() ? std::array{0, 1} : std::array{1, 0};
}

void take_turn(PairedCase& paired, const Turn& turn) {
  TurnTaker(paired, turn).run();
}

void take_pair_in(const std::array<Worker*, 2>& workers, PairedCase& paired, const Turn& turn,
                  double starting_seconds) {
  TurnTaker(paired, turn).run_in(workers, starting_seconds);
}

}  // namespace slowdiff
