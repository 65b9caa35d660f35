#include "app/runner/ab_runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "app/runner/pairing.hpp"
#include "app/runner/record.hpp"
#include "probes/process/interrupt.hpp"
#include "reports/compare/paired_verdict.hpp"
#include "reports/stats/metric.hpp"

namespace slowdiff {
namespace {

constexpr double default_budget_seconds = 10;
constexpr double turn_seconds = 0.5;

struct CaseState {
  PairedCase paired;
  std::optional<CaseDiff> judged;
  std::size_t next_look = 0;
  bool done = false;

  double budget() const { return paired.plans[1]->budget_seconds.value_or(default_budget_seconds); }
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
      skip_cases_without_their_gpu();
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
  void skip_cases_without_their_gpu() {
    for (CaseState& state : cases_) {
      for (int side = 0; side < 2; ++side) {
        try {
          gpu_.require_for(*state.paired.plans[side]);
        } catch (const CaseEnded& ending) {
          record_ending(state.paired.sides[side], ending);
        }
      }
      state.done = !state.paired.is_running();
      if (!state.done) ++cases_in_suite_;
    }
  }

  PairedRule rule_for(const CaseState& state) const {
    return {.threshold = threshold_for(compare_, state.paired.sides[0], state.paired.sides[1]),
            .lower_is_better = compare_.metric.lower_is_better,
            .cases_in_suite = cases_in_suite_};
  }

  // Returns whether any case needed one.
  bool take_turns() {
    bool any = false;
    for (CaseState& state : cases_) {
      if (state.done) continue;
      any = true;
      show(state);
      const double turn_end = state.paired.spent_seconds + turn_seconds;
      take_turn(state.paired, {.metric = compare_.metric,
                               .budget_seconds = state.budget(),
                               .hooks = hooks_,
                               .coin = [this] { return (random_() & 1) != 0; },
                               .wants_more =
                                   [&] {
                                     look_at(state);
                                     return !state.done && state.paired.spent_seconds < turn_end;
                                   }});
      if (!state.paired.is_running()) state.done = true;
    }
    return any;
  }

  void look_at(CaseState& state) const {
    const PairedCase& paired = state.paired;
    if (!paired.metric_is_paired) {
      // Compared as stored runs are, which takes a few processes.
      state.done = paired.sides[0].processes.size() >= 4;
      return;
    }
    const PairedRule rule = rule_for(state);
    const std::size_t count = paired.pairs.size();
    if (paired.spent_seconds >= state.budget() && count >= fewest_pairs(rule)) {
      state.judged = judge_finally(paired.pairs, rule, paired.spent_seconds);
    } else if (count >= state.next_look) {
      // Any number of looks is valid; spacing them only saves sorting.
      state.next_look = count + count / 50;
      state.judged = judge_early(paired.pairs, paired.samples_per_side, rule);
    }
    state.done = state.judged.has_value();
  }

  void probe(CaseState& state) {
    PairedCase& paired = state.paired;
    const bool is_same = state.judged && state.judged->verdict == Verdict::same;
    if (!paired.is_running() || (!passes_.trace_dir && (is_same || !passes_.explain))) return;
    progress_.show("probing " + paired.plans[0]->id);
    for (int side = 0; side < 2 && paired.is_running(); ++side) {
      Case& measured = paired.sides[side];
      summarize(measured);
      try {
        hooks_.enter(*paired.plans[side], measured);
        run_extra_passes(*paired.plans[side], passes_, gpu_, measured, side == 0 ? "base" : "head");
      } catch (const CaseEnded& ending) {
        record_ending(measured, ending);
      }
    }
  }

  void show(const CaseState& current) {
    double seconds_left = 0;
    for (const CaseState& state : cases_) {
      if (!state.done) seconds_left += std::max(0.0, state.budget() - state.paired.spent_seconds);
    }
    progress_.show(
        fmt::format("pair {} of {}", current.paired.pairs.size() + 1, current.paired.plans[0]->id),
        seconds_left > 0 ? std::optional(seconds_left) : std::nullopt);
  }

  PairedResult collect(bool partial) {
    PairedResult result;
    std::array<Report, 2> reports;
    std::map<std::string, CaseDiff> judged;
    for (CaseState& state : cases_) {
      PairedCase& paired = state.paired;
      result.head_timed_out |= paired.head_timed_out;
      if (!state.done && !paired.pairs.empty()) {
        state.judged = judge_finally(paired.pairs, rule_for(state), paired.spent_seconds);
      }
      if (state.judged) judged[paired.plans[0]->id] = *state.judged;
      for (int side = 0; side < 2; ++side) {
        summarize(paired.sides[side]);
        reports[side].cases.push_back(std::move(paired.sides[side]));
      }
    }
    add_unpaired(plans_.base, reports[0]);
    add_unpaired(plans_.head, reports[1]);
    reports[1].partial = partial;
    result.diff = compare_paired(reports[0], reports[1], judged, compare_);
    return result;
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
  return AbRunner(plans, compare, passes, gpu, progress).run();
}

}  // namespace slowdiff
