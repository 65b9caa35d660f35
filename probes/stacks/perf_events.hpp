#pragma once

#include <memory>

#include "probes/stacks/recording.hpp"

namespace slowdiff {

// Samples a process and all that it starts, outside the kernel, as an ordinary user may.
class PerfEvents {
 public:
  // Throws std::system_error where perf events are forbidden.
  PerfEvents(pid_t process, double period_seconds);
  ~PerfEvents();

  // Samples the time of a thread that runs already, too, if it may.
  void add_thread(pid_t thread);

  // Moves what the kernel has gathered to `recording`. Call it every few milliseconds.
  void drain(Recording& recording);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace slowdiff
