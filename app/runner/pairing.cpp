#include "app/runner/pairing.hpp"

#include <sched.h>

#include <algorithm>

#include "app/runner/record.hpp"
#include "probes/process/clock.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"

namespace slowdiff {
namespace {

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
    paired_.spent_seconds += now - std::exchange(charged_until_, now);
  }

  std::vector<double> values_of(const ProcessRun& run) const {
    return undisturbed_samples_of(run, turn_.metric);
  }

  // Returns whether to go on.
  bool add_pair(const std::array<std::vector<double>, 2>& values, std::optional<double> ratio) {
    charge_time();
    const auto is_positive = [](const auto& side) { return !side.empty() && median(side) > 0; };
    if (is_positive(values[0]) && is_positive(values[1])) {
      const double base = median(values[0]);
      paired_.pairs.push_back({.base = base,
                               .head = ratio ? base * *ratio : median(values[1]),
                               .base_mean = mean(values[0]),
                               .head_mean = mean(values[1])});
      paired_.samples_per_side += std::min(values[0].size(), values[1].size());
    } else {
      paired_.metric_is_paired = false;
    }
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
    }

    std::array<std::vector<double>, 2> values;
    do {
      for (const int side : random_order()) {
        enter(side);
        launcher.choose_slot(side);
        const Sampled one{.samples = launcher.sample(1, 1, 0)};
        values[side] = values_of(process_run(one, launcher.facts()));
        sampled[side].samples.push_back(one.samples.front());
        facts[side].peak_memory_bytes =
            std::max(facts[side].peak_memory_bytes, launcher.facts().peak_memory_bytes);
      }
    } while (add_pair(values, std::nullopt));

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
      sampled[side].samples.clear();
    }

    // Where starting is costly, each pair is made to count.
    const double starting_seconds = monotonic_seconds() - start;
    const auto ratios = alternate(workers, sampled, std::max(seconds, starting_seconds / 8));

    std::array<std::vector<double>, 2> values;
    for (int side = 0; side < 2; ++side) {
      const CasePlan& plan = enter(side);
      Case& measured = paired_.sides[side];
      if (is_first_pair) record_libraries(measured, plan, *workers[side]);
      workers[side]->finish();
      record_facts(measured, workers[side]->facts());
      measured.processes.push_back(process_run(sampled[side], workers[side]->facts()));
      values[side] = values_of(measured.processes.back());
    }
    return add_pair(values, ratios.empty() ? std::nullopt : std::optional(median(ratios)));
  }

  // Returns each round's ratio of head to base, for a metric that single samples hold.
  std::vector<double> alternate(std::array<std::optional<Worker>, 2>& workers,
                                std::array<Sampled, 2>& sampled, double seconds) {
    std::vector<double> ratios;
    const double end = monotonic_seconds() + seconds;
    do {
      const int cpu = sched_getcpu();
      std::array<std::vector<double>, 2> values;
      for (const int side : random_order()) {
        enter(side);
        if (cpu >= 0) workers[side]->move_to_cpu(cpu);
        const Sampled round{
            .samples = workers[side]->sample(sampled[side].calls_per_sample, 3, seconds / 16)};
        auto& samples = sampled[side].samples;
        samples.insert(samples.end(), round.samples.begin(), round.samples.end());
        values[side] = values_of(process_run(round, {}));
      }
      if (values[0].empty() || values[1].empty()) continue;
      const double base = median(values[0]);
      const double head = median(values[1]);
      if (base > 0 && head > 0) ratios.push_back(head / base);
    } while (monotonic_seconds() < end);
    return ratios;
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
