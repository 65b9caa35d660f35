#include "app/drivers/long_workers.hpp"

#include <algorithm>
#include <cmath>

#include "app/drivers/long_pairs.hpp"
#include "app/engine/stopping_rule.hpp"
#include "reports/compare/late_slowdown.hpp"

namespace slowdiff {
namespace {

constexpr double slices_per_long_pair = 300;
// For an end that is slow, but too short to judge.
constexpr double longest_overrun = 3;
// A leak that a round could afford must not take the machine down.
constexpr double least_memory_left = 0.75;

// Both make the same calls, in slices that take turns on one CPU.
class LongWorkers {
 public:
  LongWorkers(Turn& turn, Trial& trial) : turn_(turn), trial_(trial) {
    const auto batch = [&](std::size_t side) {
      return trial.sides[side].measured.processes.back().calls_per_sample.value_or(1);
    };
    run_.calls_per_sample = std::min(batch(0), batch(1));
  }

  LongRun run(double seconds, double threshold) {
    if (!on_both_sides([&](std::size_t side) { start(side); })) return run_;
    const double free_memory = turn_.testbed.free_memory_bytes();
    const double start = turn_.testbed.now(), slice_seconds = seconds / slices_per_long_pair;
    const auto goes_on = [&](double spent) {
      if (turn_.testbed.free_memory_bytes() < least_memory_left * free_memory) return false;
      return spent < seconds ||
             (spent < longest_overrun * seconds && ends_undecided(run_.pair, threshold));
    };
    for (double count = 1, spent = 0; goes_on(spent);) {
      if (!take_slice(static_cast<std::uint64_t>(count), seconds)) return run_;
      const double took = turn_.testbed.now() - start - spent;
      count = std::clamp(std::floor(count) * slice_seconds / took, 1.0, 2 * count);
      spent += took;
    }
    on_both_sides([&](std::size_t side) { workers_[side]->finish(); });
    return run_;
  }

 private:
  // Returns false if the base has ended, as when a statement uses its input up: that ends only the
  // long run. Throws if the head alone has.
  bool on_both_sides(const std::function<void(std::size_t)>& step) {
    std::optional<CaseEnded> of_head;
    for (const std::size_t side : turn_.order()) {
      try {
        turn_.enter(trial_, side);
        step(side);
      } catch (const CaseEnded& ending) {
        if (side == 0) return false;
        of_head = ending;
      }
    }
    turn_.blame(1);
    if (of_head) throw std::move(*of_head);
    return true;
  }

  void start(std::size_t side) {
    workers_[side] = turn_.testbed.launch(std::array{trial_.sides[side].plan});
    workers_[side]->start();
    workers_[side]->sample(1, 1, 0);
  }

  bool take_slice(std::uint64_t count, double longest_seconds) {
    const std::optional<int> cpu = turn_.shared_cpu();
    std::array<std::vector<Sample>, 2> samples;
    const auto take = [&](std::size_t side) {
      if (cpu) workers_[side]->move_to_cpu(*cpu);
      samples[side] = workers_[side]->sample(run_.calls_per_sample, count, longest_seconds);
    };
    if (!on_both_sides(take)) return false;
    run_.add_point(run_.pair.calls, samples, trial_, turn_.metric);
    for (const int side : {0, 1}) run_.add_memory(side, workers_[side]->memory_use());
    return true;
  }

  Turn& turn_;
  Trial& trial_;
  std::array<std::unique_ptr<Worker>, 2> workers_;
  LongRun run_;
};

}  // namespace

void run_workers_on(Turn& turn, Trial& trial, const CaseDiff& verdict) {
  if (!needs_long_pair(trial, turn.metric, verdict)) return;
  const double call_seconds = seconds_per_pair_of_calls(trial);
  const double seconds = trial.rule->long_pair_seconds(trial, call_seconds);
  if (seconds < fewest_onset_points * call_seconds) {
    if (verdict.verdict == Verdict::slower) return;
    trial.notes.insert("its calls are too slow to look for a late slowdown; raise --budget");
    return;
  }
  add_long_pairs(trial, verdict, [&] {
    turn.announce_long_pair(trial, seconds);
    return LongWorkers(turn, trial).run(seconds, verdict.threshold);
  });
}

}  // namespace slowdiff
