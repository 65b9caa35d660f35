#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "probes/process/probed_process.hpp"

namespace slowdiff {

// One system call. Times are nanoseconds of CLOCK_MONOTONIC.
struct LoggedCall {
  std::uint64_t number = 0;
  std::uint64_t entry_ns = 0, exit_ns = 0;
  std::uint64_t cpu_ns = 0;      // with the cost of being traced
  std::uint64_t blocked_ns = 0;  // neither running nor ready to run
  bool counted = true;           // false for a launcher's own, or one outside the regions
  std::uint8_t descriptors_passed = 0;
  bool timed_out = false;
  bool only_wakes = false;  // a futex call that does not wait
  // Where its stack was copied: that copy's index, and how many calls it stands for.
  std::optional<std::size_t> stack;
  double stack_weight = 0;
};

struct ThreadLog {
  std::optional<std::size_t> parent;  // its index in the log
  std::uint64_t start_ns = 0;
  std::vector<LoggedCall> calls;  // in order
};

struct IoCounts {
  double reads = 0, writes = 0;
};

// What a tracer saw. The first thread is the one that marks the regions.
struct CallLog {
  std::vector<ThreadLog> threads;
  // Set if tracing stopped before the work did: the kernel's own counts from then on.
  std::optional<IoCounts> untraced;
  std::uint64_t stop_ns = UINT64_MAX;
  std::vector<std::vector<PlacedFrame>> stacks;
};

// Sets the profile's `syscalls`, `kernel_seconds`, `waiting_seconds`, `blocks`,
// `syscalls_counted` and the total "descriptors_passed", and adds the placed stacks of calls and
// waits. There is at least one region.
void summarise_calls(const CallLog& log, std::vector<Region> regions, Profile& profile);

}  // namespace slowdiff
