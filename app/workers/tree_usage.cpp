#include "app/workers/tree_usage.hpp"

#include <algorithm>

namespace slowdiff {
namespace {

Sample used_between(const Usage& then, const Usage& now) {
  const double own = std::max(0.0, now.cpu_seconds - then.cpu_seconds);
  const double ticks = now.user_ticks + now.system_ticks;
  const double system_share = ticks > 0 ? now.system_ticks / ticks : 0;
  const double user = own * (1 - system_share) + now.reaped_user_seconds - then.reaped_user_seconds;
  const double system = own * system_share + now.reaped_system_seconds - then.reaped_system_seconds;
  return {.cpu = user + system,
          .user = user,
          .system = system,
          .page_faults = now.page_faults - then.page_faults,
          .major_page_faults = now.major_page_faults - then.major_page_faults};
}

}  // namespace

TreeUsage usage_around(pid_t worker, pid_t keeper) {
  TreeUsage usage;
  if (const auto used = usage_of(keeper)) {
    usage[keeper] = {.reaped_user_seconds = used->reaped_user_seconds,
                     .reaped_system_seconds = used->reaped_system_seconds};
  }
  for (const pid_t process : descendants_of(keeper)) {
    if (process == worker) continue;
    if (const auto used = usage_of(process)) usage[process] = *used;
  }
  return usage;
}

Sample used_since(const TreeUsage& before, const TreeUsage& after) {
  Sample used;
  for (const auto& [pid, now] : after) {
    add_scaled(used, used_between(before.contains(pid) ? before.at(pid) : Usage(), now), 1);
  }
  for (const auto& [pid, then] : before) {
    if (!after.contains(pid)) add_scaled(used, used_between({}, then), -1);
  }
  return used;
}

}  // namespace slowdiff
