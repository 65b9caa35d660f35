#include <algorithm>
#include <cmath>

#include "app/drivers/drivers.hpp"
#include "app/drivers/long_pairs.hpp"
#include "app/drivers/stepped_programs.hpp"
#include "app/engine/record.hpp"
#include "app/engine/stopping_rule.hpp"
#include "reports/compare/late_slowdown.hpp"
#include "reports/compare/policy.hpp"

namespace slowdiff {
namespace {

using Slice = SteppedPrograms::Slice;

// Starting is costly, so each process is made to count.
constexpr double least_stepping_per_start = 1.0 / 4, least_stepping_seconds = 0.3;
// A change that three pairs have not shown is small, and single steps scatter by more than that.
constexpr std::size_t short_pairs = 3;
constexpr double later_stepping_per_start = 3.0 / 4;
constexpr std::size_t fewest_slices = 3;
// A long pair stops once this many points show a large slowdown.
constexpr std::size_t enough_late_points = 30;

class StepsSource final : public Source {
 public:
  explicit StepsSource(Turn& turn) : turn_(turn), trial_(*turn.batch.front()) {
    for (const TrialSide& side : trial_.sides)
      trial_.one_at_a_time |= trial_.is_alone() || has_hooks(*side.plan);
  }

  void measure_round() override {
    if (trial_.one_at_a_time || !at_once([&] { return round_in_turns(); })) round_one_at_a_time();
  }

  void look_further(Trial& trial, const CaseDiff& verdict) override {
    if (!needs_long_pair(trial, turn_.metric, verdict)) return;
    const double seconds = trial.plan().budget_seconds
                               ? trial.rule->long_pair_seconds(trial, HUGE_VAL)
                               : 2 * policy::longest_run_of_steps_seconds;
    add_long_pairs(trial, verdict, [&] {
      turn_.announce_long_pair(trial, seconds);
      LongRun run;
      if (!trial.one_at_a_time) {
        at_once([&] {
          run = long_run(seconds, verdict.threshold);
          return true;
        });
      }
      return trial.one_at_a_time ? long_run(seconds, verdict.threshold) : run;
    });
  }

 private:
  // Two may need the same port, file or GPU memory, or have too few steps to take turns. A failure
  // that is a side's own shows again when it runs by itself.
  bool at_once(const std::function<bool()>& run) {
    try {
      if (run()) return true;
    } catch (const CaseEnded&) {
      trial_.notes.insert(
          "the sides failed when they ran at once, so they ran one after the other");
    }
    trial_.one_at_a_time = true;
    return false;
  }

  double stepping_seconds(double start_up_seconds) const {
    const bool is_early = trial_.is_alone() || trial_.rounds < short_pairs;
    const double share = is_early ? least_stepping_per_start : later_stepping_per_start;
    return std::max(
        {least_stepping_seconds, share * start_up_seconds, trial_.rule->round_seconds()});
  }

  bool round_in_turns() {
    SteppedPrograms programs(turn_, trial_);
    std::vector<Slice> slices;
    std::optional<double> end;
    programs.run_in_turns([&](const Slice& slice) {
      slices.push_back(slice);
      if (!end) end = turn_.testbed.now() + stepping_seconds(programs.start_up_seconds());
      return slices.size() < fewest_slices || turn_.testbed.now() < *end;
    });
    if (slices.size() < fewest_slices) return false;
    add_round(programs, slices);
    return true;
  }

  void round_one_at_a_time() {
    const auto& earlier = trial_.sides[0].measured.processes;
    double seconds = stepping_seconds(earlier.empty() ? 0 : earlier[0].setup.value_or(0));
    if (trial_.is_alone() && earlier.empty()) {
      seconds = trial_.plan().budget_seconds.value_or(policy::longest_run_of_steps_seconds);
    }
    SteppedPrograms programs(turn_, trial_);
    const Slice slice = programs.run_one_at_a_time(seconds);
    if (slice.empty()) {
      throw CaseEnded{Status::failed,
                      "the command ended before its third step, or printed their lines all at "
                      "once; give it more steps, or have it flush each line"};
    }
    add_round(programs, {slice});
    if (trial_.is_alone() && trial_.rounds == 1) turn_.forgive();
  }

  void add_round(const SteppedPrograms& programs, const std::vector<Slice>& slices) {
    PairDraft draft;
    std::vector<ProcessRun> runs(trial_.sides.size());
    Slice all(runs.size());
    for (const Slice& slice : slices) {
      for (std::size_t side = 0; side < runs.size(); ++side) {
        runs[side] = process_run({.samples = slice[side]}, {});
        all[side].insert(all[side].end(), slice[side].begin(), slice[side].end());
      }
      if (!trial_.is_alone()) draft.add(runs, turn_.metric);
    }
    for (std::size_t side = 0; side < runs.size(); ++side) {
      // A whole start-up lies between the sides, so neither follows the other.
      trial_.note_untimed_run(side);
      trial_.note_samples(side, all[side]);
      runs[side] = process_run(programs.sampled(all[side]), programs.facts(side));
      runs[side].first_call.reset();
      trial_.sides[side].measured.processes.push_back(runs[side]);
    }
    trial_.add_round(runs, turn_.metric, draft);
  }

  LongRun long_run(double seconds, double threshold) {
    LongRun run;
    run.pair = {.takes_turns = !trial_.one_at_a_time, .unit = "step"};
    run.calls_per_sample = trial_.steps_per_sample;
    const auto add = [&](const Slice& slice) {
      for (std::size_t i = 0; !slice.empty() && i < slice[0].size(); ++i) {
        run.add_point(slice[1][i].step, {{{slice[0][i]}, {slice[1][i]}}}, trial_, turn_.metric);
      }
    };
    SteppedPrograms programs(turn_, trial_);
    if (trial_.one_at_a_time) {
      add(programs.run_one_at_a_time(seconds / 2));
    } else {
      const double start = turn_.testbed.now();
      std::size_t next_look = 0;
      programs.run_in_turns([&](const Slice& slice) {
        add(slice);
        for (const int side : {0, 1}) run.add_memory(side, programs.memory_use(side));
        const std::size_t points = run.pair.sides[0].steps.size();
        if (turn_.testbed.now() >= start + programs.start_up_seconds() + seconds) return false;
        if (points < next_look) return true;
        next_look = points + points / 10;
        const std::optional<LateChange> change = late_slowdown(run.pair, threshold);
        return !change || !change->is_large || !change->onset ||
               points < change->onset->start + enough_late_points;
      });
    }
    for (const int side : {0, 1}) {
      run.add_memory(side, {.peak_bytes = programs.facts(side).peak_memory_bytes.value_or(0)});
    }
    return run;
  }

  Turn& turn_;
  Trial& trial_;
};

}  // namespace

const Driver steps_driver{open_source<StepsSource>};

}  // namespace slowdiff
