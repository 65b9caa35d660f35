#include "app/drivers/drivers.hpp"

#include <algorithm>

namespace slowdiff {

const Driver& driver_for(const Trial& trial, const Metric& metric) {
  if (trial.plan().steps) return steps_driver;
  const Suite* suite = suite_of(trial.plan());
  if (suite != nullptr && suite->traits().driven != SuiteTraits::Driven::as_worker) {
    return harness_driver;
  }
  if (metric.is(Metric::Kind::kernel)) return kernel_driver;
  if (suite != nullptr) return suite_worker_driver;
  const bool are_commands = std::ranges::all_of(trial.sides, [](const TrialSide& side) {
    return std::holds_alternative<CommandWorkload>(side.plan->workload);
  });
  return are_commands && !trial.is_alone() ? command_driver : worker_driver;
}

}  // namespace slowdiff
