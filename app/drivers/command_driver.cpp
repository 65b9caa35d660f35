#include <algorithm>

#include "app/drivers/command_output.hpp"
#include "app/drivers/drivers.hpp"
#include "app/drivers/runs_in_turns.hpp"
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
    if (add_pair_in_turns(turn_, trial_, *launcher_)) return;
    std::vector<ProcessRun> runs(trial_.sides.size());
    for (const std::size_t side : order()) {
      enter(side);
      ask_for_output(trial_, side, *launcher_);
      runs[side] = take_samples(trial_, side, *launcher_, sampled_[side], 1, 0);
      note_output(trial_, side, *launcher_);
      runs[side].peak_memory_bytes = launcher_->facts().peak_memory_bytes;
      runs[side].first_call.reset();
      facts_[side].peak_memory_bytes =
          std::max(facts_[side].peak_memory_bytes, runs[side].peak_memory_bytes);
      trial_.sides[side].peak_memory_bytes = facts_[side].peak_memory_bytes.value_or(0);
    }
    trial_.add_round(runs, turn_.metric);
  }

  void close() override {
    for (std::size_t side = 0; side < trial_.sides.size(); ++side) {
      if (sampled_[side].samples.empty()) continue;
      ProcessRun run = process_run(sampled_[side], facts_[side]);
      if (!is_first_turn_) {
        run.first_call.reset();
        run.warmup_calls.reset();
        run.settled.reset();
      }
      trial_.sides[side].measured.processes.push_back(std::move(run));
    }
  }

  bool confirms(Trial& trial, const CaseDiff& verdict) override {
    return whole_runs_agree(trial, verdict.threshold);
  }

 private:
  // The head has warmed up last. Going first now, and last in the next pair, each side follows
  // itself once, which a verdict on few pairs needs. These two pairs balance each other.
  std::vector<std::size_t> order() const {
    if (trial_.rounds > 1) return turn_.order();
    return {1 - trial_.rounds, trial_.rounds};
  }

  const CasePlan& enter(std::size_t side) {
    launcher_->choose_slot(side);
    return turn_.enter(trial_, side);
  }

  void warm_up_sides() {
    for (const std::size_t side : turn_.starting_order(trial_)) {
      const CasePlan& plan = enter(side);
      TrialSide& own = trial_.sides[side];
      launcher_->look_for_python();
      ask_for_output(trial_, side, *launcher_);
      sampled_[side] =
          warm_up(source_of(*launcher_, plan, turn_.testbed), plan.warmup, warm_up_seconds);
      note_output(trial_, side, *launcher_);
      sampled_[side].samples.clear();
      own.measured.environment.merge(turn_.testbed.libraries_of(plan, *launcher_));
      own.python = launcher_->facts().python;
      own.steps_an_optimizer = launcher_->facts().steps_an_optimizer;
      trial_.note_untimed_run(side);
    }
    if (turn_.metric.is(Metric::Kind::wall)) {
      trial_.evidence.first_runs = {sampled_[0].first_call.wall, sampled_[1].first_call.wall};
    }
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
