#include "app/runner/ab_runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "app/runner/benchmark_pairing.hpp"
#include "app/runner/benchmark_process.hpp"
#include "app/runner/harness_watch.hpp"
#include "app/runner/kernel_time.hpp"
#include "app/runner/record.hpp"
#include "app/runner/references.hpp"
#include "app/sources/read_sources.hpp"
#include "probes/process/interrupt.hpp"
#include "probes/process/standard_input.hpp"
#include "reports/compare/load.hpp"
#include "reports/stats/descriptive.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr double turn_seconds = 0.5;

struct CaseState {
  PairedCase paired;
  std::optional<PairReferee> referee;
  std::optional<CaseDiff> judged;
  std::vector<double> loads;  // after each turn
  const char* said_doubt = nullptr;
  bool done = false;
};

class AbRunner {
 public:
  AbRunner(const PairedPlans& plans, const CompareOptions& compare, const PassOptions& passes,
           GpuStatus& gpu, Progress& progress)
      : plans_(plans), compare_(compare), passes_(passes), gpu_(gpu), progress_(progress) {
    std::map<std::string, const CasePlan*> heads;
    for (const CasePlan& head : plans.head) heads[head.id] = &head;
    for (const CasePlan& base : plans.base) {
      if (const auto head = heads.find(base.id); head != heads.end()) {
        cases_.push_back(
            {{.plans = {&base, head->second}, .sides = {new_case(base), new_case(*head->second)}}});
      }
    }
  }

  PairedResult run() {
    bool partial = false;
    try {
      end_cases_that_cannot_run();
      for (CaseState& state : cases_) appoint_referee(state);
      while (take_turns()) {
      }
      for (CaseState& state : cases_) probe(state);
    } catch (const Interrupted&) {
      partial = true;
    }
    hooks_.leave_all();
    return collect(partial);
  }

 private:
  void end_cases_that_cannot_run() {
    for (CaseState& state : cases_) {
      for (int side = 0; side < 2; ++side) {
        try {
          if (const auto ending = ending_from_listing(*state.paired.plans[side]))
            throw CaseEnded(*ending);
          gpu_.require_for(*state.paired.plans[side]);
        } catch (const CaseEnded& ending) {
          state.paired.end(side, ending);
        }
      }
      state.done = !state.paired.is_running();
      if (!state.done) ++cases_in_suite_;
    }
  }

  void appoint_referee(CaseState& state) const {
    const PairedRule rule{
        .threshold = threshold_for(compare_, state.paired.sides[0], state.paired.sides[1]),
        .lower_is_better = compare_.metric.lower_is_better,
        .cases_in_suite = cases_in_suite_ * compare_.shard_count};
    const CasePlan& plan = *state.paired.plans[1];
    state.referee.emplace(
        rule, plan.budget_seconds,
        suite_of(plan) != nullptr ? benchmark_budget_seconds : default_budget_seconds);
  }

  Turn turn_for(const CaseState& state, std::function<bool()> wants_more = [] { return false; }) {
    return {.metric = compare_.metric,
            .budget_seconds = state.referee->budget_seconds(),
            .hooks = hooks_,
            .coin = [this] { return (random_() & 1) != 0; },
            .wants_more = std::move(wants_more)};
  }

  // Returns whether any case needed one.
  bool take_turns() {
    bool any = false;
    std::vector<CaseState*> benchmarks;
    for (CaseState& state : cases_) {
      if (state.done) continue;
      any = true;
      const CasePlan& plan = *state.paired.plans[0];
      const bool is_traced = compare_.metric.is(Metric::Kind::kernel) && can_time_kernels(plan);
      suite_of(plan) != nullptr && !is_traced ? benchmarks.push_back(&state) : take_own_turn(state);
    }
    for (const auto& indices : batches_of(paired_cases(benchmarks), compare_.metric)) {
      take_shared_turn(picked(benchmarks, indices));
    }
    return any;
  }

  void take_own_turn(CaseState& state) {
    PairedCase& paired = state.paired;
    show(state);
    std::optional<HarnessWatch> watch;
    if (paired.data.spent_seconds == 0 && compare_.metric.depends_on_speed()) {
      watch.emplace(*paired.plans[1]);
    }
    const double turn_end = paired.data.spent_seconds + turn_seconds;
    take_turn(paired, turn_for(state, [&] {
                look_at(state);
                return !state.done && paired.data.spent_seconds < turn_end;
              }));
    if (!paired.is_running()) state.done = true;
    watch_load(state);
    if (watch && paired.is_running()) watch->warn(paired.sides[1], progress_);
  }

  static std::vector<PairedCase*> paired_cases(const std::vector<CaseState*>& states) {
    std::vector<PairedCase*> cases;
    cases.reserve(states.size());
    for (CaseState* state : states) cases.push_back(&state->paired);
    return cases;
  }

  void take_shared_turn(const std::vector<CaseState*>& batch) {
    show(*batch.front());
    pair_benchmarks(paired_cases(batch), turn_for(*batch.front()));
    for (CaseState* state : batch) {
      PairedCase& paired = state->paired;
      if (paired.is_running() && !paired.sides[0].processes.empty()) look_at(*state);
      if (state->judged && restart_with_longer_samples(paired, *state->judged, turn_for(*state))) {
        state->judged.reset();
        state->done = false;
        appoint_referee(*state);
      }
      if (!paired.is_running()) state->done = true;
      if (state->done) watch_load(*state);
    }
  }

  void look_at(CaseState& state) const {
    const PairedCase& paired = state.paired;
    if (!paired.metric_is_paired) {
      // Compared as stored runs are, which takes a few processes.
      state.done = paired.sides[0].processes.size() >= 4;
      return;
    }
    state.judged = state.referee->look(paired.data);
    state.done = state.judged.has_value();
  }

  // Only sides that hand work over unequally often suffer unequally from it.
  void watch_load(CaseState& state) const {
    const auto& [base, head] = state.paired.sides;
    if (!compare_.metric.is(Metric::Kind::wall) || state.paired.data.works_on_one_thread ||
        std::abs(hand_overs(head) - hand_overs(base)) < 0.5) {
      return;
    }
    state.loads.push_back(measure_load());
    if (state.judged) doubt_hand_overs(base, head, mean(state.loads), *state.judged);
  }

  void probe(CaseState& state) {
    PairedCase& paired = state.paired;
    const bool is_same = state.judged && state.judged->verdict == Verdict::same;
    const bool needs_trace =
        passes_.trace_dir || (compare_.metric.is(Metric::Kind::kernel) && !paired.metric_is_paired);
    if (!paired.is_running() || (!needs_trace && (is_same || !passes_.explain))) return;
    progress_.show("probing " + paired.plans[0]->id);
    double pace = 0;
    for (Case& measured : paired.sides) {
      summarize(measured);
      if (measured.seconds) pace = std::max(pace, measured.seconds->median);
    }
    for (int side = 0; side < 2 && paired.is_running(); ++side) {
      Case& measured = paired.sides[side];
      try {
        hooks_.enter(*paired.plans[side], measured);
        run_extra_passes(*paired.plans[side], passes_, gpu_, hooks_, measured,
                         side == 0 ? "base" : "head", pace);
      } catch (const CaseEnded& ending) {
        record_ending(measured, ending);
      }
    }
    if (!executor_for(*paired.plans[1])->is_users_code()) return;
    read_sources(paired.sides, {paired.plans[0]->cwd, paired.plans[1]->cwd}, passes_.quotes_source);
  }

  void show(CaseState& current) {
    const std::string& id = current.paired.plans[0]->id;
    const char* doubt = current.referee->doubt();
    if (doubt != std::exchange(current.said_doubt, doubt)) {
      progress_.say(fmt::format("{} {}: measuring for up to {:.0f} s in all; --budget sets a limit",
                                id, doubt, current.referee->limit_seconds()));
    }
    double seconds_left = 0;
    for (const CaseState& state : cases_) {
      const double left = state.referee->limit_seconds() - state.paired.data.spent_seconds;
      if (!state.done) seconds_left += std::max(0.0, left);
    }
    progress_.show(fmt::format("pair {} of {}", current.paired.data.pairs.size() + 1, id),
                   seconds_left > 0 ? std::optional(seconds_left) : std::nullopt);
  }

  PairedResult collect(bool partial) {
    PairedResult result;
    std::array<Report, 2> reports;
    std::map<std::string, CaseDiff> judged;
    for (CaseState& state : cases_) {
      PairedCase& paired = state.paired;
      result.head_timed_out |= paired.head_timed_out;
      if (!state.done && !paired.data.pairs.empty())
        state.judged = state.referee->close(paired.data);
      if (state.judged) {
        state.judged->notes.insert(state.judged->notes.end(), paired.notes.begin(),
                                   paired.notes.end());
        if (compare_.metric.is(Metric::Kind::kernel)) add_clock_notes(paired, *state.judged);
        judged[paired.plans[0]->id] = *state.judged;
      }
      for (int side = 0; side < 2; ++side) {
        summarize(paired.sides[side]);
        reports[side].cases.push_back(std::move(paired.sides[side]));
      }
    }
    add_unpaired(plans_.base, reports[0]);
    add_unpaired(plans_.head, reports[1]);
    reports[1].partial = partial;
    result.diff = compare_paired(reports[0], reports[1], judged, compare_);
    if (plans_.shard) result.diff.shards = {*plans_.shard};
    return result;
  }

  static void add_clock_notes(const PairedCase& paired, CaseDiff& judged) {
    for (int side = 0; side < 2; ++side) {
      for (const std::string& note : paired.sides[side].notes) {
        if (!contains(note, "throttled")) continue;
        judged.notes.push_back((side == 0 ? "in the base, " : "in the head, ") + note);
      }
    }
  }

  // Cases that only one side has are listed, and not run.
  static void add_unpaired(const std::vector<CasePlan>& plans, Report& report) {
    std::set<std::string> listed;
    for (const Case& measured : report.cases) listed.insert(measured.id);
    for (const CasePlan& plan : plans) {
      if (!listed.contains(plan.id)) report.cases.push_back(new_case(plan));
    }
  }

  const PairedPlans& plans_;
  const CompareOptions& compare_;
  const PassOptions& passes_;
  GpuStatus& gpu_;
  Progress& progress_;
  std::vector<CaseState> cases_;
  std::size_t cases_in_suite_ = 0;
  Hooks hooks_;
  std::mt19937 random_{std::random_device()()};
};

}  // namespace

PairedResult run_pairs(const PairedPlans& plans, const CompareOptions& compare,
                       const PassOptions& passes, GpuStatus& gpu, Progress& progress) {
  return with_piped_input([&] { return AbRunner(plans, compare, passes, gpu, progress).run(); });
}

}  // namespace slowdiff
