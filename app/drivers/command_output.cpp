#include "app/drivers/command_output.hpp"

#include <algorithm>

#include "scenarios/places.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

// In turns, so that a change over time is not taken for one between the sides.
constexpr std::size_t digests_per_side = 3;

std::string command_of(const CasePlan& plan) {
  return replaced(join(std::get<CommandWorkload>(plan.workload).argv, " "),
                  checkout_around(plan.cwd), "");
}

// Both sides of a pair get the same answer, so that both write to a pipe or neither does.
bool needs_digest(const Trial& trial, std::size_t side) {
  const TrialSide &base = trial.sides[0], &head = trial.sides[1];
  // Two different commands are not expected to print the same.
  if (base.plan->params == head.plan->params && command_of(*base.plan) != command_of(*head.plan))
    return false;
  const std::size_t taken = trial.sides[side].output_digests.size();
  if (taken == 0 || taken == digests_per_side) return taken == 0;
  const auto is_steady = [&](const TrialSide& one) {
    return one.output_digests[taken - 1] == one.output_digests[0];
  };
  return base.output_digests[0] != head.output_digests[0] && is_steady(base) && is_steady(head);
}

}  // namespace

void record_output(Case& measured, const CasePlan& plan, Worker& launcher) {
  if (!std::holds_alternative<CommandWorkload>(plan.workload)) return;
  // Spread over the run, so that a printed time of day shows.
  const std::size_t process = measured.processes.size();
  if (process > 0 && (process % 4 != 2 || measured.output_digest.empty())) return;
  launcher.digest_next_output(checkout_around(plan.cwd));
  launcher.sample(1, 1, 0);
  const std::string& digest = launcher.facts().output_digest;
  measured.output_digest = process == 0 || digest == measured.output_digest ? digest : "";
}

void ask_for_output(const Trial& trial, std::size_t side, Worker& launcher) {
  if (!needs_digest(trial, side)) return;
  launcher.digest_next_output(checkout_around(trial.sides[side].plan->cwd));
}

void note_output(Trial& trial, std::size_t side, const Worker& launcher) {
  if (!needs_digest(trial, side)) return;
  TrialSide& own = trial.sides[side];
  own.output_digests.push_back(launcher.facts().output_digest);
  if (std::ranges::count(own.output_digests, own.output_digests[0]) == digests_per_side) {
    own.measured.output_digest = own.output_digests[0];
  }
}

}  // namespace slowdiff
