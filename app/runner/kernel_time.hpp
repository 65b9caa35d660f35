#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "reports/model/report.hpp"
#include "scenarios/scenario.hpp"

namespace slowdiff {

// What one traced process gave of the time in which the GPU executed each call's work.
struct KernelTimes {
  std::vector<double> samples;  // per call
  std::uint64_t throttled_count = 0;
  bool are_clocks_known = false;
  std::string failure;    // why there is no sample
  bool may_pass = false;  // another process may do better
};

// False for a benchmark whose harness does its own timing.
bool can_time_kernels(const CasePlan& plan);

// Throws only Interrupted, and CaseEnded if a module of ours is missing.
KernelTimes time_kernels(const CasePlan& plan, std::uint64_t calls_per_sample, double seconds);

// Gives `run` the samples, and notes in `measured` how many have been dropped so far.
void record_kernel_times(const KernelTimes& times, ProcessRun& run, Case& measured);

}  // namespace slowdiff
