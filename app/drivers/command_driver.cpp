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
        lineup_(turn, turn.batch),
        is_first_turn_(lineup_.first().rounds == 0),
        sampled_(lineup_.size()),
        facts_(lineup_.size()) {
    std::vector<const CasePlan*> plans(lineup_.size());
    for (std::size_t place = 0; place < plans.size(); ++place)
      plans[place] = &lineup_.plan_at(place);
    launcher_ = turn.testbed.launch(plans);
    launcher_->start();
    if (is_first_turn_) warm_up_sides();
  }

  void measure_round() override {
    for (Trial* trial : turn_.batch) consider_turns(turn_, *trial);
    if (turn_.batch.size() == 1 && add_pair_in_turns(turn_, lineup_.first(), *launcher_)) return;
    std::vector<ProcessRun> runs(lineup_.size());
    for (const std::size_t place : order()) {
      enter(place);
      with_output(place, [&] {
        runs[place] = take_samples(lineup_, place, *launcher_, sampled_[place], 1, 0);
      });
      runs[place].peak_memory_bytes = launcher_->facts().peak_memory_bytes;
      runs[place].first_call.reset();
      std::optional<std::uint64_t>& peak = facts_[place].peak_memory_bytes;
      peak = std::max(peak, runs[place].peak_memory_bytes);
      for (Trial* trial : lineup_.trials_at(place))
        trial->sides[Lineup::side_at(place)].peak_memory_bytes = peak.value_or(0);
    }
    lineup_.add_round(runs);
  }

  void close() override {
    for (std::size_t place = 0; place < lineup_.size(); ++place) {
      if (sampled_[place].samples.empty()) continue;
      ProcessRun run = process_run(sampled_[place], facts_[place]);
      if (!is_first_turn_) {
        run.first_call.reset();
        run.warmup_calls.reset();
        run.settled.reset();
      }
      for (Trial* trial : lineup_.trials_at(place))
        trial->sides[Lineup::side_at(place)].measured.processes.push_back(run);
    }
  }

  bool confirms(Trial& trial, const CaseDiff& verdict) override {
    return whole_runs_agree(trial, verdict.threshold);
  }

 private:
  // The head has warmed up last. Going first now, and last in the next pair, each side follows
  // itself once, which a verdict on few pairs needs. These two pairs balance each other.
  std::vector<std::size_t> order() const {
    const std::size_t rounds = lineup_.first().rounds;
    if (rounds > 1 || lineup_.size() > 2) return lineup_.order();
    return {1 - rounds, rounds};
  }

  const CasePlan& enter(std::size_t place) {
    launcher_->choose_slot(place);
    return lineup_.enter(place);
  }

  void with_output(std::size_t place, const std::function<void()>& run) {
    const std::size_t side = Lineup::side_at(place);
    for (const Trial* trial : lineup_.trials_at(place)) ask_for_output(*trial, side, *launcher_);
    run();
    for (Trial* trial : lineup_.trials_at(place)) note_output(*trial, side, *launcher_);
  }

  void warm_up_sides() {
    for (const std::size_t place : lineup_.starting_order()) {
      const CasePlan& plan = enter(place);
      launcher_->look_for_python();
      with_output(place, [&] {
        sampled_[place] =
            warm_up(source_of(*launcher_, plan, turn_.testbed), plan.warmup, warm_up_seconds);
      });
      sampled_[place].samples.clear();
      const Environment libraries = turn_.testbed.libraries_of(plan, *launcher_);
      for (Trial* trial : lineup_.trials_at(place)) {
        TrialSide& own = trial->sides[Lineup::side_at(place)];
        own.measured.environment.insert(libraries.begin(), libraries.end());
        own.python = launcher_->facts().python;
        own.steps_an_optimizer = launcher_->facts().steps_an_optimizer;
        if (place > 0 && turn_.metric.is(Metric::Kind::wall))
          trial->evidence.first_runs = {sampled_[0].first_call.wall,
                                        sampled_[place].first_call.wall};
      }
      lineup_.note_untimed_run(place);
    }
  }

  Turn& turn_;
  Lineup lineup_;
  bool is_first_turn_;
  std::unique_ptr<Worker> launcher_;
  std::vector<Sampled> sampled_;
  std::vector<WorkerFacts> facts_;
};

}  // namespace

const Driver command_driver{.open = open_source<CommandSource>, .can_share_a_base = true};

}  // namespace slowdiff
