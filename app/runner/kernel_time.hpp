#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "probes/tracing/clock_watch.hpp"
#include "reports/model/report.hpp"
#include "scenarios/scenario.hpp"

namespace slowdiff {

// What one traced process gave of the time in which the GPU executed each call's work.
struct KernelTimes {
  std::vector<double> samples;        // per call
  std::uint64_t throttled_count = 0;  // of the samples that were dropped
  // The median clock, if every sample was throttled. All of them are kept then.
  std::optional<ThrottledClock> throttled_throughout;
  bool are_clocks_known = false;
  std::string failure;    // why there is no sample
  bool is_lost = false;   // the workload may have had work for the GPU, which was not recorded
  bool may_pass = false;  // another process may do better
};

// Drops the samples that have a throttled clock, unless all do.
KernelTimes unthrottled_times(const std::vector<double>& samples,
                              std::vector<std::optional<ThrottledClock>> clocks);

// False for a benchmark whose harness does its own timing.
bool can_time_kernels(const CasePlan& plan);

// Throws only Interrupted, and CaseEnded if a module of ours is missing.
KernelTimes time_kernels(const CasePlan& plan, std::uint64_t calls_per_sample, double seconds);

// Gives `run` the samples, and notes in `measured` how many have been dropped so far.
void record_kernel_times(const KernelTimes& times, ProcessRun& run, Case& measured);

}  // namespace slowdiff
