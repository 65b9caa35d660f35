#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/workers/gpu_check.hpp"
#include "reports/model/environment.hpp"

namespace slowdiff {

// What trying things out on this machine showed. An error is an errno; 0 means that it worked.
struct Examination {
  Environment environment;
  std::string kernel_failure, solver_failure;  // why a small built-in case did not run
  std::vector<std::string> missing_modules;
  std::string valgrind;                         // its version; empty if it is missing
  std::vector<std::string> missing_code_tools;  // of cuobjdump and nvdisasm
  GpuCheck gpu;
  int ptrace_error = 0, perf_error = 0, hardware_counter_error = 0;
  std::string ptrace_scope, perf_event_paranoid;  // the kernel's settings; empty if it has none
  // Shares of the time of all CPUs while slowdiff slept.
  std::optional<double> busy_share, steal_share;
};

// Takes about half a second, or a few where a GPU has to start.
Examination examine();

}  // namespace slowdiff
