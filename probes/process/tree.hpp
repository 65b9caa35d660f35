#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace slowdiff {

std::vector<pid_t> threads_of(pid_t pid);
std::vector<pid_t> children_of(pid_t pid);
std::vector<pid_t> descendants_of(pid_t pid);

// What a live process has used so far, in all its threads.
struct Usage {
  double cpu_seconds = 0;
  double user_ticks = 0, system_ticks = 0;  // coarse: good only for splitting cpu_seconds
  // Of the children that it has reaped. The kernel rounds these down to 10 ms.
  double reaped_user_seconds = 0, reaped_system_seconds = 0;
  double page_faults = 0, major_page_faults = 0;  // with those children's
};

std::optional<Usage> usage_of(pid_t pid);
// Both are 0 for a process that has ended.
struct MemoryUse {
  std::uint64_t peak_bytes = 0;  // resident
  std::uint64_t held_bytes = 0;  // resident now, and no file's
};
MemoryUse memory_use_of(pid_t pid);

// Of all CPUs since boot; zeros where /proc/stat is missing.
struct CpuTicks {
  double all = 0, idle = 0, steal = 0;
};

CpuTicks cpu_ticks();
// What the hypervisor has taken from the average CPU since boot.
double steal_seconds();

}  // namespace slowdiff
