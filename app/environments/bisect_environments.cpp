#include "app/environments/bisect_environments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "app/environments/mixer.hpp"
#include "app/runner/bisect_steps.hpp"
#include "probes/process/interrupt.hpp"
#include "reports/model/names.hpp"
#include "support/strings.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

// A mix is either as the base or as the head, which the fewest pairs tell. The last comparison has
// the whole budget.
constexpr double mix_budget_seconds = 1;

class EnvironmentBisector {
 public:
  EnvironmentBisector(const EnvironmentJob& job, GpuStatus& gpu)
      : job_(job), gpu_(gpu), mixer_(job.sides) {}

  Bisection run() {
    result_.of_environments = true;
    try {
      if (ends_differ()) {
        base_ = mixer_.mix({});
        confirm(find_culprits(mixer_.differences().size(),
                              [&](const Subset& taken) { return test(taken); }));
      }
    } catch (const Interrupted&) {
      result_.reason = "interrupted";
      result_.diff.partial = true;
    }
    return result_;
  }

 private:
  PairedResult compare(PairedPlans plans, const CompareOptions& options, bool explains) {
    plans = job_.choose(std::move(plans));
    for (auto* side : {&plans.base, &plans.head}) {
      std::erase_if(*side, [&](const CasePlan& plan) { return followed_ && plan.id != followed_; });
    }
    const PassOptions bare = job_.passes.without_causes();
    return run_pairs(plans, options, explains ? job_.passes : bare, gpu_, progress_);
  }

  bool ends_differ() {
    const PairedResult ends = compare(job_.sides, job_.compare, false);
    result_.diff = ends.diff;
    throw_if_interrupted();
    const std::optional<CaseDiff> slowest = slowest_case(ends);
    if (!slowest) {
      result_.reason = why_ends_do_not_differ(ends.diff);
      return false;
    }
    followed_ = slowest->id;
    step_options_ = options_to_follow(*slowest, ends, job_.compare);
    ends_worsening_ = worsening(*slowest, ends);
    sets_in_late_ = slowest->statistic == "mean" || slowest->head_course;
    record({.subject = fmt::format("all {} differences", mixer_.differences().size()),
            .outcome = "slow",
            .ratio = slowest->ratio});
    return true;
  }

  MixOutcome test(const Subset& taken) {
    PairedPlans plans{base_, mixer_.mix(taken)};
    for (auto* side : {&plans.base, &plans.head}) {
      for (CasePlan& plan : *side) {
        if (!plan.budget_seconds && !sets_in_late_) plan.budget_seconds = mix_budget_seconds;
      }
    }
    const PairedResult measured = compare(std::move(plans), step_options_, false);
    throw_if_interrupted();
    BisectStep step = step_from(measured, *step_options_.threshold);
    step.subject = names_of(taken);
    const MixOutcome outcome = step.outcome == "slow"   ? MixOutcome::slow
                               : step.outcome == "good" ? MixOutcome::good
                                                        : MixOutcome::broken;
    record(std::move(step));
    return outcome;
  }

  // "package.a", or "8 from package.a to package.h"
  std::string names_of(const Subset& taken) const {
    std::vector<std::string> keys;
    for (const std::size_t index : taken) keys.push_back(mixer_.differences()[index].key);
    if (keys.size() <= 2) return join(keys, " and ");
    return fmt::format("{} from {} to {}", keys.size(), keys.front(), keys.back());
  }

  void record(BisectStep step) {
    progress_.say(fmt::format("{:7} {:>7}  {}", step.outcome,
                              step.ratio ? format_change(*step.ratio) : "", step.subject));
    result_.steps.push_back(std::move(step));
  }

  void confirm(const Subset& culprits) {
    CompareOptions options = job_.compare;
    options.head_name = "the base, with the head's " + names_of(culprits);
    const PairedResult measured = compare({base_, mixer_.mix(culprits)}, options, true);
    const std::optional<CaseDiff> slowest = slowest_case(measured);
    if (slowest || !measured.diff.partial) result_.diff = measured.diff;
    if (!slowest) {
      throw_if_interrupted();
      result_.reason = fmt::format(
          "the search ended at {}, but that mix is {}: the cause may lie outside the packages, as "
          "in a system library, or be spread over many",
          names_of(culprits), name_of(measured.diff.verdict));
      return;
    }
    for (const std::size_t index : culprits)
      result_.culprits.push_back(mixer_.differences()[index]);
    std::vector<std::string> limits;
    if (std::ranges::count(result_.culprits, "python", &Change::key) > 0 &&
        !mixer_.bound_to_python().empty()) {
      limits.push_back("these were built for it, and cannot be told apart from it: " +
                       join(mixer_.bound_to_python(), ", "));
    }
    const double own = worsening(*slowest, measured);
    if (std::isfinite(ends_worsening_) && own < std::pow(ends_worsening_, 0.75)) {
      limits.push_back(fmt::format("other differences add to it: all of them make {}",
                                   format_change(ends_worsening_)));
    }
    result_.reason = join(limits, "; ");
  }

  const EnvironmentJob& job_;
  GpuStatus& gpu_;
  Progress progress_;
  Mixer mixer_;
  std::vector<CasePlan> base_;  // as a mix, so that its links cost both sides alike
  std::optional<std::string> followed_;
  CompareOptions step_options_;
  double ends_worsening_ = 1;
  bool sets_in_late_ = false;
  Bisection result_;
};

}  // namespace

Bisection bisect_environments(const EnvironmentJob& job, GpuStatus& gpu) {
  return EnvironmentBisector(job, gpu).run();
}

}  // namespace slowdiff
