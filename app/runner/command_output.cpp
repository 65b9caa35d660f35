#include "app/runner/command_output.hpp"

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

void record_outputs(std::array<Case, 2>& sides, const std::array<const CasePlan*, 2>& plans,
                    Worker& launcher, const std::function<void(int side)>& enter) {
  // Two different commands are not expected to print the same.
  if (plans[0]->params == plans[1]->params && command_of(*plans[0]) != command_of(*plans[1]))
    return;
  // In turns, so that a change over time is not taken for one between the sides.
  constexpr int runs_per_side = 3;
  for (int run = 0; run < runs_per_side; ++run) {
    for (int side = 0; side < 2; ++side) {
      enter(side);
      launcher.choose_slot(side);
      if (!observe(sides[side], *plans[side], launcher, run == 0)) return;
    }
    if (sides[0].output_digest == sides[1].output_digest) return;
  }
}

}  // namespace slowdiff
