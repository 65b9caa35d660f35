#include "app/runner/hooks.hpp"

#include <fmt/core.h>

#include <utility>

#include "app/engine/record.hpp"
#include "probes/process/interrupt.hpp"
#include "probes/process/tree.hpp"

namespace slowdiff {
namespace {

std::unique_ptr<Child> start_hook(const CasePlan& plan, const Argv& argv) {
  return std::make_unique<Child>(ProcessSpec{.argv = argv, .cwd = plan.cwd, .env = plan.env});
}

void await_hook(Child& hook, const char* name, const CasePlan& plan) {
  const auto status = hook.wait(timeout_of(plan));
  if (status && status->ok()) return;
  const std::string fate =
      status ? status->describe()
             : fmt::format("timed out after {:g} s; --timeout allows more", timeout_of(plan));
  throw CaseEnded{Status::failed, fmt::format("{} {}", name, fate), hook.output_tail()};
}

}  // namespace

Hooks::~Hooks() {
  try {
    leave_all();
  } catch (const std::exception&) {
    // Already on the way out because of another error, which is the one to report.
  }
}

void Hooks::enter(const CasePlan& plan, Case& measured) {
  if (plan.before.empty() && plan.after.empty()) return;
  Active& active = by_folder_[plan.cwd];
  const bool in_place = active.plan != nullptr && active.plan->before == plan.before &&
                        active.plan->after == plan.after && active.plan->env == plan.env;
  if (!in_place) leave(active);
  active.plan = &plan;
  active.measured = &measured;
  if (in_place || plan.before.empty()) return;

  active.before = start_hook(plan, plan.before);
  try {
    await_hook(*active.before, "before", plan);
  } catch (const CaseEnded& ending) {
    record_ending(measured, ending);
    leave(active);
    throw;
  }
}

std::vector<pid_t> Hooks::servers_of(const CasePlan& plan) const {
  const auto active = by_folder_.find(plan.cwd);
  if (plan.before.empty() || active == by_folder_.end() || !active->second.before) return {};
  return descendants_of(active->second.before->keeper_pid());
}

void Hooks::leave_all() {
  for (auto& [folder, active] : by_folder_) leave(active);
}

void Hooks::leave(Active& active) {
  const Active left = std::exchange(active, {});
  if (left.plan == nullptr || left.plan->after.empty()) return;
  const UninterruptedScope cleaning_up;
  try {
    await_hook(*start_hook(*left.plan, left.plan->after), "after", *left.plan);
  } catch (const CaseEnded& ending) {
    // After Ctrl-C it may find its files half made, which says nothing about the case.
    if (interrupting_signal() == 0) record_ending(*left.measured, ending);
  }
}

}  // namespace slowdiff
