#include "app/passes/kernel_time.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "app/passes/trace_pass.hpp"
#include "app/workers/executor.hpp"
#include "probes/process/clock.hpp"
#include "probes/tracing/clock_watch.hpp"
#include "probes/tracing/recording.hpp"
#include "reports/trace/analysis.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr double reading_period_seconds = 0.005;
constexpr std::uint64_t most_samples = 300;
constexpr std::uint64_t most_calls_per_sample = 20;  // CUPTI's clock needs no long batches

ProbeOutcome run_watched(ProbedProcess& process, double timeout_seconds, ClockWatch& clocks) {
  process.child().release();
  const double deadline = monotonic_seconds() + timeout_seconds;
  while (!process.child().wait(reading_period_seconds)) {
    if (monotonic_seconds() > deadline) {
      return {.failure = fmt::format("timed out after {:g} s", timeout_seconds)};
    }
    if (process.has_begun()) clocks.read();
  }
  return process.finish();
}

// For each region, by the times at which its work ran: a region also holds a command's start-up.
std::vector<std::optional<ThrottledClock>> throttling_in(const std::vector<Region>& regions,
                                                         const Trace& trace,
                                                         const ClockWatch& clocks) {
  std::vector<std::optional<ThrottledClock>> throttled(regions.size());
  for (const TraceEvent& event : trace.events) {
    if (!is_device_work(event.kind)) continue;
    const auto next = std::ranges::upper_bound(regions, static_cast<std::uint64_t>(event.start_ns),
                                               {}, &Region::begin_ns);
    auto& clock = throttled[std::max<std::ptrdiff_t>(0, next - regions.begin() - 1)];
    if (!clock) clock = clocks.throttling(event.interval());
  }
  return throttled;
}

}  // namespace

KernelTimes unthrottled_times(const std::vector<double>& samples,
                              std::vector<std::optional<ThrottledClock>> clocks) {
  KernelTimes times;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (!clocks[i]) times.samples.push_back(samples[i]);
  }
  if (times.samples.empty() && !samples.empty()) {
    std::ranges::sort(clocks, {}, [](const auto& clock) { return clock->megahertz; });
    return {.samples = samples, .throttled_throughout = clocks[clocks.size() / 2]};
  }
  times.throttled_count = samples.size() - times.samples.size();
  return times;
}

KernelTimes time_kernels(const CasePlan& plan, std::uint64_t calls_per_sample, double seconds) {
  const TraceRecording recording;
  ProbeTarget target{.worker = executor_for(plan)->recipe(),
                     .calls_per_region = std::min(calls_per_sample, most_calls_per_sample),
                     .timeout_seconds = timeout_of(plan)};
  recording.inject_into(target.worker.process);
  ClockWatch clocks;
  ProbedProcess process(target, {seconds, most_samples * target.calls_per_region});
  const pid_t worker = process.child().pid();
  ProbeOutcome outcome = run_watched(process, target.timeout_seconds + seconds, clocks);
  if (!outcome.failure.empty()) {
    return {.failure = "the traced run failed: " + outcome.failure, .is_lost = true};
  }
  Recorded recorded = recording.read({worker, monotonic_ns()});

  // The first ones meet cold caches, and a clock that is still rising.
  std::vector<Region>& regions = outcome.regions;
  regions.erase(regions.begin(), regions.begin() + std::ssize(regions) / 4);
  regions = keep_timed_work(recorded.trace, regions);
  const Report report = trace_report(recorded.trace);
  const Case& traced = report.cases.front();
  if (!traced.gpu->has_device_events) {
    return {.failure = why_no_gpu_work(recorded), .is_lost = !traced.gpu->incomplete.empty()};
  }
  const std::vector<double>& samples = traced.processes.front().kernel_samples;
  // Lost records would pass for a gain.
  if (!traced.gpu->incomplete.empty() || samples.size() != regions.size()) {
    return {.failure = join({"the trace is incomplete", join(traced.gpu->incomplete, "; ")}, ": "),
            .is_lost = true,
            .may_pass = true};
  }

  const bool are_clocks_known = clocks.keep(recorded.working_devices);
  KernelTimes times = unthrottled_times(samples, throttling_in(regions, recorded.trace, clocks));
  times.are_clocks_known = are_clocks_known;
  return times;
}

}  // namespace slowdiff
