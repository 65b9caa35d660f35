#include "app/engine/loop.hpp"

#include <algorithm>

#include "app/engine/source.hpp"
#include "app/engine/stopping_rule.hpp"
#include "reports/compare/safeguards.hpp"

namespace slowdiff {
namespace {

class Loop {
 public:
  Loop(const Metric& metric, Testbed& testbed, TurnObserver& observer)
      : metric_(metric), testbed_(testbed), observer_(observer) {}

  // Returns whether any trial needed one.
  bool give_each_a_turn(std::span<Trial> trials) {
    std::vector<std::vector<Trial*>> batches;
    std::map<const Driver*, std::vector<Trial*>> sharing;
    std::map<std::pair<const Driver*, std::string>, std::vector<Trial*>> by_base;
    for (Trial& trial : trials) {
      trial.is_done |= !trial.is_running();
      if (trial.is_done) continue;
      if (trial.driver->can_share_a_base && trial.may_share_its_base() && !trial.has_restarted) {
        by_base[{trial.driver, trial.sides[0].plan->shared_id}].push_back(&trial);
      } else {
        (trial.driver->batches_of ? sharing[trial.driver] : batches.emplace_back())
            .push_back(&trial);
      }
    }
    for (auto& [base, heads] : by_base) batches.push_back(std::move(heads));
    for (const auto& [driver, waiting] : sharing) {
      std::ranges::move(driver->batches_of(waiting), std::back_inserter(batches));
    }
    for (const auto& batch : batches) take_turn(batch);
    return !batches.empty();
  }

 private:
  void take_turn(Batch batch) {
    Trial& first = *batch.front();
    // Batches are formed anew for each round.
    const double turn_end =
        first.driver->batches_of ? 0 : first.evidence.spent_seconds + first.rule->turn_seconds();
    Turn turn(testbed_, metric_, batch, first.driver->can_share_a_base);
    turn.last_entered = last_entered_;
    turn.announce_long_pair = [&](const Trial& trial, double seconds) {
      observer_.before_long_pair(trial, seconds);
    };
    turn.attempt(batch, [&] {
      turn.without_charge([&] { observer_.before_turn(batch); });
      const std::unique_ptr<Source> source = first.driver->open(turn);
      do {
        measure_round(*source, turn);
      } while (std::ranges::none_of(batch, &Trial::is_done) &&
               first.evidence.spent_seconds < turn_end);
      source->close();
      turn.charge(batch);
      for (Trial* trial : batch) check_verdict(*trial, *source);
    });
    last_entered_ = turn.last_entered;
    for (Trial* trial : batch) note_load(*trial);
    observer_.after_turn(batch);
  }

  void measure_round(Source& source, Turn& turn) {
    std::vector<std::size_t> rounds_before;
    for (const Trial* trial : turn.batch) rounds_before.push_back(trial->rounds);
    observer_.before_round(turn.batch);
    source.measure_round();
    observer_.after_round(turn.batch);
    turn.charge(turn.batch);
    for (std::size_t i = 0; i < turn.batch.size(); ++i) {
      Trial& trial = *turn.batch[i];
      trial.is_done =
          !trial.is_running() || (trial.rounds > rounds_before[i] && trial.rule->has_enough(trial));
      if (trial.is_done && trial.pending_ending) trial.end(0, *trial.pending_ending);
    }
  }

  static void check_verdict(Trial& trial, Source& source) {
    if (!trial.is_done) return;
    const std::optional<CaseDiff> verdict = trial.rule->verdict(trial);
    if (!verdict) return;
    if (source.confirms(trial, *verdict)) return source.look_further(trial, *verdict);
    trial.restart();
    trial.rule->restart();
  }

  void note_load(Trial& trial) {
    const auto has_own_clock = [](const TrialSide& side) { return side.measured.own_clock; };
    if (!metric_.is(Metric::Kind::wall) || !is_sensitive_to_load(trial.evidence) ||
        std::ranges::any_of(trial.sides, has_own_clock)) {
      return;
    }
    trial.evidence.loads.push_back(testbed_.measure_load());
  }

  const Metric& metric_;
  Testbed& testbed_;
  TurnObserver& observer_;
  std::size_t last_entered_ = 0;
};

}  // namespace

void measure(std::span<Trial> trials, const Metric& metric, Testbed& testbed,
             TurnObserver& observer) {
  Loop loop(metric, testbed, observer);
  while (loop.give_each_a_turn(trials)) {
  }
}

}  // namespace slowdiff
