#include "app/drivers/command_output.hpp"

#include "scenarios/places.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

// Returns whether every run so far has printed the same.
bool observe(Case& measured, const CasePlan& plan, Worker& launcher, bool is_first) {
  const std::string digest = launcher.digest_output(checkout_around(plan.cwd));
  measured.output_digest = is_first || digest == measured.output_digest ? digest : "";
  return !measured.output_digest.empty();
}

std::string command_of(const CasePlan& plan) {
  return replaced(join(std::get<CommandWorkload>(plan.workload).argv, " "),
                  checkout_around(plan.cwd), "");
}

}  // namespace

void record_output(Case& measured, const CasePlan& plan, Worker& launcher) {
  if (!std::holds_alternative<CommandWorkload>(plan.workload)) return;
  // Spread over the run, so that a printed time of day shows.
  const std::size_t process = measured.processes.size();
  if (process == 0 || (process % 4 == 2 && !measured.output_digest.empty())) {
    observe(measured, plan, launcher, process == 0);
  }
}

void record_outputs(TrialSide& base, TrialSide& head, Worker& launcher,
                    const std::function<void(std::size_t side)>& enter) {
  // Two different commands are not expected to print the same.
  if (base.plan->params == head.plan->params && command_of(*base.plan) != command_of(*head.plan))
    return;
  // In turns, so that a change over time is not taken for one between the sides.
  constexpr int runs_per_side = 3;
  for (int run = 0; run < runs_per_side; ++run) {
    enter(0);
    if (!observe(base.measured, *base.plan, launcher, run == 0)) return;
    enter(1);
    if (!observe(head.measured, *head.plan, launcher, run == 0)) return;
    if (base.measured.output_digest == head.measured.output_digest) return;
  }
}

}  // namespace slowdiff
