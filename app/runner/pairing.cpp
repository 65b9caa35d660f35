#include "app/runner/pairing.hpp"

#include <sched.h>

#include <algorithm>

#include "app/runner/record.hpp"
#include "probes/process/clock.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"

namespace slowdiff {
namespace {

// Clocks disagree a little about one thread's CPU time.
constexpr double most_cpu_of_other_threads = 0.05;

// What the two sides gave in the rounds of one pair.
class PairDraft {
 public:
  void add_round(const std::array<std::vector<double>, 2>& values) {
    if (are_positive(values)) ratios_.push_back(median(values[1]) / median(values[0]));
  }

  std::optional<Pair> finish(const std::array<std::vector<double>, 2>& values) const {
    if (!are_positive(values)) return std::nullopt;
    const double base = median(values[0]);
    return Pair{.base = base,
                .head = ratios_.empty() ? median(values[1]) : base * median(ratios_),
                .base_mean = mean(values[0]),
                .head_mean = mean(values[1])};
  }

 private:
  static bool are_positive(const std::array<std::vector<double>, 2>& values) {
    return std::ranges::all_of(values,
                               [](auto& side) { return !side.empty() && median(side) > 0; });
  }

  std::vector<double> ratios_;  // of head to base, for a metric that single samples hold
};

class TurnTaker {
 public:
  TurnTaker(PairedCase& paired, const Turn& turn) : paired_(paired), turn_(turn) {}

  void run() {
    try {
      if (const auto shared = executor_for(*paired_.plans[0])->recipe_with(*paired_.plans[1])) {
        pair_commands(*shared);
      } else {
        while (pair_workers()) {
        }
      }
    } catch (const CaseEnded& ending) {
      record_ending(paired_.sides[side_], ending);
      paired_.head_timed_out = side_ == 1 && ending.timed_out;
    }
    charge_time();
  }

 private:
  std::array<int, 2> random_order() const {
    return turn_.coin() ? std::array{0, 1} : std::array{1, 0};
  }

  const CasePlan& enter(int side) {
    side_ = side;
    turn_.hooks.enter(*paired_.plans[side], paired_.sides[side]);
    return *paired_.plans[side];
  }

  void charge_time() {
    const double now = monotonic_seconds();
    paired_.data.spent_seconds += now - std::exchange(charged_until_, now);
  }

  using Runs = std::array<ProcessRun, 2>;

  std::array<std::vector<double>, 2> values_of(const Runs& runs, bool undisturbed) const {
    const auto of = [&](const ProcessRun& run) {
      return undisturbed ? undisturbed_samples_of(run, turn_.metric)
                         : samples_of(run, turn_.metric);
    };
    return {of(runs[0]), of(runs[1])};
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
    PairedData& data = paired_.data;
    const auto values = values_of(runs, false);
    const std::optional<Pair> pair = raw.finish(values);
    paired_.metric_is_paired &= pair.has_value();
    if (!pair) return turn_.wants_more();
    data.pairs.push_back(*pair);
    data.samples_per_side += std::min(values[0].size(), values[1].size());
    data.undisturbed_pairs.push_back(undisturbed.finish(values_of(runs, true)).value_or(*pair));
    data.works_on_one_thread = std::ranges::all_of(paired_.totals, [](const Sample& total) {
      return total.cpu - total.own_cpu <= most_cpu_of_other_threads * total.cpu;
    });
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
    // The base first: bisect reads a time-out of the head as slow only if the base ran.
    for (int side = 0; side < 2 && is_first_turn; ++side) {
      const CasePlan& plan = enter(side);
      launcher.choose_slot(side);
      sampled[side] = warm_up(source_of(launcher, plan), plan.warmup, 0.02);
      sampled[side].samples.clear();
      record_libraries(paired_.sides[side], plan, launcher);
      paired_.last_side = side;
    }

    Runs runs;
    do {
      for (const int side : random_order()) {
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

  // Two fresh workers are one pair. They alternate on one CPU, so that both meet the same noise.
  bool pair_workers() {
    const bool is_first_pair = paired_.sides[0].processes.empty();
    const double seconds = std::clamp(turn_.budget_seconds / 100, 0.02, 0.1);
    const double start = monotonic_seconds();
    std::array<std::optional<Worker>, 2> workers;
    std::array<Sampled, 2> sampled;
    for (const int side : is_first_pair ? std::array{0, 1} : random_order()) {
      const CasePlan& plan = enter(side);
      Worker& worker = workers[side].emplace(executor_for(plan)->recipe(), timeout_of(plan));
      worker.start();
      sampled[side] = warm_up(source_of(worker, plan), plan.warmup, seconds);
      paired_.last_side = side;
      sampled[side].samples.clear();
    }

    // Where starting is costly, each pair is made to count.
    const double starting_seconds = monotonic_seconds() - start;
    PairDraft raw, undisturbed;
    const double end = monotonic_seconds() + std::max(seconds, starting_seconds / 8);
    Runs runs;
    do {
      const int cpu = sched_getcpu();
      for (const int side : random_order()) {
        enter(side);
        if (cpu >= 0) workers[side]->move_to_cpu(cpu);
        runs[side] = take(*workers[side], sampled[side], 3, seconds / 16);
        runs[side].peak_memory_bytes.reset();  // it is the process's, not the round's
      }
      raw.add_round(values_of(runs, false));
      undisturbed.add_round(values_of(runs, true));
    } while (monotonic_seconds() < end);

    for (int side = 0; side < 2; ++side) {
      const CasePlan& plan = enter(side);
      Case& measured = paired_.sides[side];
      if (is_first_pair) record_libraries(measured, plan, *workers[side]);
      workers[side]->finish();
      record_facts(measured, workers[side]->facts());
      runs[side] = process_run(sampled[side], workers[side]->facts());
      measured.processes.push_back(runs[side]);
    }
    return add_pair(runs, raw, undisturbed);
  }

  PairedCase& paired_;
  const Turn& turn_;
  int side_ = 0;  // the one that is running
  double charged_until_ = monotonic_seconds();
};

}  // namespace

void take_turn(PairedCase& paired, const Turn& turn) {
  TurnTaker(paired, turn).run();
}

}  // namespace slowdiff
