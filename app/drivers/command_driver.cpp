#include <algorithm>

#include "app/drivers/command_output.hpp"
#include "app/drivers/drivers.hpp"
#include "app/drivers/worker_round.hpp"
#include "app/engine/record.hpp"

namespace slowdiff {
namespace {

constexpr double warm_up_seconds = 0.02;

// Every run of a command is a fresh process. One launcher starts all sides, so that the CPU that it
// happens to sit on favours none.
class CommandSource final : public Source {
 public:
  explicit CommandSource(Turn& turn)
      : turn_(turn),
        trial_(*turn.batch.front()),
        is_first_turn_(trial_.rounds == 0),
        sampled_(trial_.sides.size()),
        facts_(trial_.sides.size()) {
    std::vector<const CasePlan*> plans;
    for (const TrialSide& side : trial_.sides) plans.push_back(side.plan);
    launcher_ = turn.testbed.launch(plans);
    launcher_->start();
    if (is_first_turn_) warm_up_sides();
  }

  void measure_round() override {
    std::vector<ProcessRun> runs(trial_.sides.size());
    for (const std::size_t side : turn_.order()) {
      enter(side);
      runs[side] = take_samples(trial_, side, *launcher_, sampled_[side], 1, 0);
      runs[side].peak_memory_bytes = launcher_->facts().peak_memory_bytes;
      facts_[side].peak_memory_bytes =
          std::max(facts_[side].peak_memory_bytes, runs[side].peak_memory_bytes);
    }
    trial_.add_round(runs, turn_.metric);
  }

  void close() override {
    for (std::size_t side = 0; side < trial_.sides.size(); ++side) {
      ProcessRun run = process_run(sampled_[side], facts_[side]);
      if (!is_first_turn_) {
        run.first_call.reset();
        run.warmup_calls.reset();
        run.settled.reset();
      }
      trial_.sides[side].measured.processes.push_back(std::move(run));
    }
  }

 private:
  const CasePlan& enter(std::size_t side) {
    launcher_->choose_slot(side);
    return turn_.enter(trial_, side);
  }

  void warm_up_sides() {
    for (const std::size_t side : turn_.starting_order(trial_)) {
      const CasePlan& plan = enter(side);
      sampled_[side] =
          warm_up(source_of(*launcher_, plan, turn_.testbed), plan.warmup, warm_up_seconds);
      sampled_[side].samples.clear();
      trial_.sides[side].measured.environment.merge(turn_.testbed.libraries_of(plan, *launcher_));
      trial_.note_untimed_run(side);
    }
    record_outputs(trial_.sides[0], trial_.sides[1], *launcher_, [&](std::size_t side) {
      enter(side);
      trial_.note_untimed_run(side);
    });
  }

  Turn& turn_;
  Trial& trial_;
  bool is_first_turn_;
  std::unique_ptr<Worker> launcher_;
  std::vector<Sampled> sampled_;
  std::vector<WorkerFacts> facts_;
};

}  // namespace

const Driver command_driver{open_source<CommandSource>};

}  // namespace slowdiff
