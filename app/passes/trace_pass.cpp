#include "app/passes/trace_pass.hpp"

#include <algorithm>
#include <stdexcept>

#include "probes/process/clock.hpp"
#include "probes/tracing/recording.hpp"
#include "reports/trace/analysis.hpp"
#include "reports/trace/chrome_writer.hpp"
#include "support/error.hpp"
#include "support/secrets.hpp"

namespace slowdiff {
namespace {

constexpr ProbeLimits limits{.seconds = 0.3, .calls = 200};

bool is_known_to_use_gpu(const Case& measured) {
  return std::ranges::any_of(measured.processes, [](const ProcessRun& process) {
    return !process.gpu_samples.empty() || !process.launch_samples.empty() ||
           !process.kernel_samples.empty();
  });
}

void save_timeline(Trace& trace, const std::string& path, Case& measured) {
  if (trace.events.empty()) {
    measured.notes.emplace_back("no timeline was saved: no GPU work or NVTX range was recorded");
    return;
  }
  try {
    save_chrome_trace(trace, path, known_secrets());
  } catch (const InputError& error) {
    measured.notes.push_back(std::string("no timeline was saved: ") + error.what());
  }
}

void run_pass(ProbeTarget target, const std::optional<std::string>& timeline_path, Case& measured) {
  const TraceRecording recording;
  recording.inject_into(target.worker.process);
  ProbedProcess process(target, limits);
  const pid_t worker = process.child().pid();
  process.child().release();
  const ProbeOutcome outcome = process.finish();
  Recorded recorded = recording.read({worker, monotonic_ns()});

  const bool uses_gpu = recorded.used_cuda || is_known_to_use_gpu(measured);
  if (!outcome.failure.empty()) {
    const std::string reason = "the traced run failed: " + outcome.failure;
    if (outcome.regions.empty() && (uses_gpu || recorded.used_nvtx))
      throw std::runtime_error(reason);
    recorded.trace.incomplete.push_back(reason);
  }
  keep_timed_work(recorded.trace, outcome.regions);
  if (timeline_path) save_timeline(recorded.trace, *timeline_path, measured);

  Report report = trace_report(recorded.trace);
  Case& traced = report.cases.front();
  if (uses_gpu && !traced.gpu->has_device_events) {
    measured.unavailable["gpu"] = why_no_gpu_work(recorded);
  }
  if (traced.seconds && (!measured.gpu || traced.gpu->has_device_events)) {
    measured.gpu = std::move(traced.gpu);
  }
  if (uses_gpu) measured.environment.merge(report.environment);
}

}  // namespace

std::vector<Region> keep_timed_work(Trace& trace, const std::vector<Region>& regions) {
  std::vector<Region> whole;
  std::vector<TimeInterval> intervals;
  for (const Region& region : regions)
    trace.calls_per_step = std::max(trace.calls_per_step, region.calls);
  for (const Region& region : regions) {
    if (std::max<std::uint64_t>(1, region.calls) != trace.calls_per_step) continue;
    whole.push_back(region);
    intervals.push_back(
        {static_cast<std::int64_t>(region.begin_ns), static_cast<std::int64_t>(region.end_ns)});
  }
  keep_regions(trace, intervals);
  return whole;
}

void trace_pass(const ProbeTarget& target, const std::optional<std::string>& timeline_path,
                Case& measured) {
  try {
    run_pass(target, timeline_path, measured);
  } catch (const std::runtime_error& error) {
    measured.unavailable["gpu"] = error.what();
  }
}

}  // namespace slowdiff
