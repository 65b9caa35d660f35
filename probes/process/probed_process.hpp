#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "probes/process/child.hpp"
#include "reports/model/profile.hpp"

namespace slowdiff {

// A worker reads requests from the one descriptor and writes replies to the other.
inline constexpr int request_descriptor = 3;
inline constexpr int reply_descriptor = 4;

// A worker that runs one workload by itself, for a probe to watch. It sets up and warms up, then
// brackets each timed region with two write calls on reply_descriptor, one that starts "begin "
// and one that starts "end ". Resets and `before_each` fall between regions. Just before the first
// region it raises SIGURG, which tells a tracer that set-up is over.
struct ProbeTarget {
  ProcessSpec process;
  std::string requests;  // set-up and warm-up
  std::uint64_t calls_per_region = 1;
  // The worker only starts a command and waits, so its own doings are no part of the workload.
  bool worker_is_launcher = false;
  bool is_python = false;
  double seconds_per_call = 0;  // as timed, without probes
  double timeout_seconds = 60;
};

// Regions follow each other until either limit is reached; there is always one.
struct ProbeLimits {
  double seconds = 0.2;
  std::uint64_t calls = UINT64_MAX;
  bool python_stacks = false;  // have a Python worker sample its own functions
};

// In nanoseconds of CLOCK_MONOTONIC.
struct Region {
  std::uint64_t begin_ns = 0;
  std::uint64_t end_ns = 0;
  std::uint64_t calls = 0;
};

struct ProbeOutcome {
  std::vector<Region> regions;
  std::vector<SampledStack> python_stacks;  // totals over all regions
  std::string failure;                      // empty if the worker ended well
};

// The child is held before exec: attach to it, then release it.
class ProbedProcess {
 public:
  ProbedProcess(const ProbeTarget& target, const ProbeLimits& limits);
  ~ProbedProcess();

  Child& child();
  // Whether the first region has begun.
  bool has_begun() const;
  // Waits for the worker until the target's time-out, ends its tree, and reads its marks.
  ProbeOutcome finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace slowdiff
