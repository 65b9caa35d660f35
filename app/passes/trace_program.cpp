#include "app/passes/trace_program.hpp"

#include <fmt/core.h>

#include <csignal>
#include <limits>

#include "probes/process/clock.hpp"
#include "probes/process/interrupt.hpp"
#include "probes/tracing/recording.hpp"
#include "reports/findings/report/report_findings.hpp"
#include "reports/trace/analysis.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

// A program that exits in good order hands over its last GPU records.
void let_exit(Child& child) {
  const UninterruptedScope scope;
  // The terminal sends Ctrl-C to the program too, and a second one could cut its exit short.
  if (interrupting_signal() != SIGINT && !child.wait(0)) kill(child.pid(), SIGTERM);
  child.wait(2);
}

}  // namespace

TracedProgram trace_program(ProcessSpec process) {
  const TraceRecording recording;
  recording.inject_into(process);
  Child child(process);
  TracedProgram traced;
  try {
    const auto status = child.wait(std::numeric_limits<double>::infinity());
    if (status && !status->ok()) traced.failure = "the program " + status->describe();
  } catch (const Interrupted&) {
    traced.interrupted = true;
    let_exit(child);
  }
  const ProcessEnd end{child.pid(), monotonic_ns()};
  child.kill_tree();

  traced.recorded = recording.read(end);
  auto& incomplete = traced.recorded.trace.incomplete;
  if (traced.interrupted) incomplete.insert(incomplete.begin(), "the program was interrupted");
  if (!traced.failure.empty()) incomplete.insert(incomplete.begin(), traced.failure);
  traced.failure = join({traced.failure, traced.recorded.tracer_fault}, "; ");
  return traced;
}

Report summarise(TracedProgram traced, const std::string& id) {
  Recorded& recorded = traced.recorded;
  Report report = trace_report(recorded.trace);
  report.partial = traced.interrupted;
  Case& measured = report.cases.front();
  measured.id = id;
  if (recorded.open_range_count > 0) {
    measured.notes.push_back(fmt::format(
        "ranges that were still open, and end with their process: {}", recorded.open_range_count));
  }
  const std::string no_gpu_work = why_no_gpu_work(recorded);
  if (!measured.gpu->has_device_events && recorded.tracer_fault.empty() && measured.seconds) {
    measured.unavailable["gpu"] = no_gpu_work;
  }

  if (!traced.failure.empty()) {
    measured.status = Status::failed;
    measured.reason = traced.failure;
  } else if (!measured.seconds) {
    measured.status = Status::skipped;
    measured.reason = "nothing was recorded: no NVTX range was opened, and " + no_gpu_work;
    if (!recorded.trace.incomplete.empty()) measured.reason = recorded.trace.incomplete.front();
  }
  if (!measured.seconds) measured.gpu.reset();
  report.findings = report_findings(report);
  return report;
}

}  // namespace slowdiff
