#include "app/runner/suite_runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "app/runner/benchmark_process.hpp"
#include "app/runner/benchmark_sampling.hpp"
#include "app/runner/harness_watch.hpp"
#include "app/runner/hooks.hpp"
#include "app/runner/kernel_time.hpp"
#include "app/runner/progress.hpp"
#include "app/runner/record.hpp"
#include "app/runner/references.hpp"
#include "probes/environment/machine.hpp"
#include "probes/process/clock.hpp"
#include "probes/process/interrupt.hpp"
#include "probes/process/standard_input.hpp"
#include "probes/process/tree.hpp"
#include "reports/findings/report/report_findings.hpp"
#include "reports/stats/metric.hpp"

namespace slowdiff {
namespace {

constexpr double default_budget_seconds = 3;
constexpr int usual_processes = 12;

// gpu-check lowers it: it asks for no verdict, and every process pays for a CUDA context.
int most_processes() {
  const char* text = std::getenv("SLOWDIFF_PROCESSES");
  return std::clamp(text != nullptr ? std::atoi(text) : usual_processes, 1, usual_processes);
}

struct CaseState {
  const CasePlan& plan;
  Case measured;
  double spent_seconds = 0;  // set-up and verification too
  bool explained = false;
  bool lacks_kernels = false;

  double budget() const { return plan.budget_seconds.value_or(default_budget_seconds); }
  int processes_done() const { return static_cast<int>(measured.processes.size()); }

  double seconds_per_process() const {
    return processes_done() > 0 ? spent_seconds / processes_done() : budget() / usual_processes;
  }

  // Slow calls and slow set-up get fewer processes, but never fewer than a verdict needs.
  int processes_left() const {
    if (measured.status != Status::ok) return 0;
    const int fewest = seconds_per_process() > 5 ? 3 : 5;
    const double affordable = (1.25 * budget() + 0.5) / seconds_per_process();
    const int wanted = static_cast<int>(std::clamp<double>(affordable, fewest, usual_processes));
    return std::max(0, std::min(wanted, most_processes()) - processes_done());
  }
};

class SuiteRunner {
 public:
  SuiteRunner(const std::vector<CasePlan>& plans, const PassOptions& options, GpuStatus& gpu)
      : options_(options), gpu_(gpu) {
    for (const CasePlan& plan : plans) cases_.push_back({plan, new_case(plan)});
  }

  Report run() {
    Report report{.environment = machine_environment()};
    const double start = monotonic_seconds();
    const double steal_at_start = steal_seconds();
    try {
      measure_all();
    } catch (const Interrupted&) {
      report.partial = true;
    }
    hooks_.leave_all();

    const double seconds = monotonic_seconds() - start;
    report.environment["run.seconds"] = fmt::format("{:.1f}", seconds);
    report.environment["run.steal"] =
        fmt::format("{:.1f}%", 100 * (steal_seconds() - steal_at_start) / seconds);
    for (CaseState& state : cases_) collect(state, report);
    report.findings = report_findings(report);
    return report;
  }

 private:
  void measure_all() {
    for (CaseState& state : cases_) {
      attempt(state, [&] { gpu_.require_for(state.plan); });
    }
    while (measure_round()) {
    }
    for (CaseState& state : cases_) {
      if (state.measured.status != Status::ok) continue;
      show("probing", state);
      summarize(state.measured);
      attempt(state, [&] {
        if (options_.explain || options_.trace_dir) hooks_.enter(state.plan, state.measured);
        run_extra_passes(state.plan, options_, gpu_, hooks_, state.measured);
        if (state.measured.profile) state.measured.profile->placed = {};  // only pairs use them
      });
      state.explained = true;
    }
  }

  // Returns whether any case needed a process.
  bool measure_round() {
    std::vector<CaseState*> benchmarks;
    std::vector<WaitingBenchmark> waiting;
    bool any = false;
    for (CaseState& state : cases_) {
      if (state.processes_left() == 0) continue;
      any = true;
      if (suite_of(state.plan) == nullptr) {
        measure_in_fresh_process({&state});
        continue;
      }
      benchmarks.push_back(&state);
      waiting.push_back({&state.plan, nullptr, state.budget() / usual_processes, false});
    }
    for (const auto& indices : batches_of(waiting))
      measure_in_fresh_process(picked(benchmarks, indices));
    return any;
  }

  template <typename Step>
  static void attempt(CaseState& state, Step step) {
    try {
      step();
    } catch (const CaseEnded& ending) {
      record_ending(state.measured, ending);
    }
  }

  // Only the benchmarks of a suite share one.
  void measure_in_fresh_process(const std::vector<CaseState*>& batch) {
    CaseState& first = *batch.front();
    show("measuring", first);
    double start = 0;
    std::optional<HarnessWatch> watch;
    try {
      hooks_.enter(first.plan, first.measured);
      if (first.processes_done() == 0) watch.emplace(first.plan);
      start = monotonic_seconds();
      sample(batch, first.budget() / usual_processes);
    } catch (const CaseEnded& ending) {
      for (CaseState* state : batch) record_ending(state->measured, ending);
      return;
    }
    const Figures references = references_.measure();
    for (CaseState* state : batch) {
      if (state->measured.processes.empty()) continue;
      // What the worker timed beside its samples says more than what we can time after them.
      state->measured.processes.back().references.insert(references.begin(), references.end());
      state->spent_seconds += (monotonic_seconds() - start) / static_cast<double>(batch.size());
    }
    for (CaseState* state : batch) {
      if (options_.times_kernels) attempt(*state, [&] { add_kernel_times(*state); });
    }
    if (watch) watch->warn(first.measured, progress_);
  }

  // Beside each timed process, from a traced one.
  static void add_kernel_times(CaseState& state) {
    Case& measured = state.measured;
    if (measured.processes.empty() || !can_time_kernels(state.plan) || state.lacks_kernels) return;
    ProcessRun& run = measured.processes.back();
    const KernelTimes times = time_kernels(state.plan, run.calls_per_sample.value_or(1),
                                           state.budget() / usual_processes);
    record_kernel_times(times, run, measured);
    state.lacks_kernels = times.samples.empty() && !times.may_pass;
    if (samples_of(measured, "kernel").empty()) {
      if (times.is_lost && (state.lacks_kernels || state.processes_left() == 0)) {
        throw CaseEnded{.reason = "it has no kernel time: " + times.failure};
      }
      measured.unavailable["kernel"] = times.failure;
    } else {
      measured.unavailable.erase("kernel");
    }
  }

  static void sample(const std::vector<CaseState*>& batch, double seconds) {
    const CasePlan& plan = batch.front()->plan;
    if (suite_of(plan) == nullptr) {
      Worker worker(executor_for(plan)->recipe(), timeout_of(plan));
      return measure_in(worker, plan, seconds, batch.front()->measured);
    }
    std::vector<SampledBenchmark> benchmarks;
    for (CaseState* state : batch) benchmarks.push_back({&state->plan, &state->measured});
    sample_benchmarks(benchmarks, seconds);
  }

  void show(const char* activity, const CaseState& current) {
    // A huge suite is summed up only now and then, or the sums would take quadratic time.
    if (shown_++ % (1 + cases_.size() / 200) != 0) return;
    double seconds_left = 0;
    for (const CaseState& state : cases_) {
      const bool to_explain =
          options_.explain && !state.explained && state.measured.status == Status::ok;
      seconds_left += (state.processes_left() + (to_explain ? 3 : 0)) * state.seconds_per_process();
    }
    progress_.show(fmt::format("{} {}", activity, current.plan.id), seconds_left);
  }

  static void collect(CaseState& state, Report& report) {
    Case& measured = state.measured;
    if (measured.status == Status::ok && measured.processes.empty()) return;
    if (state.processes_left() > 0) {
      measured.notes.push_back(fmt::format("interrupted after {} of {} processes",
                                           state.processes_done(),
                                           state.processes_done() + state.processes_left()));
    }
    summarize(measured);
    // A scenario's own variables describe that scenario alone.
    for (const auto& [key, value] : measured.environment) {
      if (!key.starts_with("env.")) report.environment.emplace(key, value);
    }
    report.cases.push_back(std::move(measured));
  }

  const PassOptions& options_;
  GpuStatus& gpu_;
  std::vector<CaseState> cases_;
  Hooks hooks_;
  References references_;
  Progress progress_;
  std::size_t shown_ = 0;
};

}  // namespace

Report run_suite(const std::vector<CasePlan>& plans, const PassOptions& options, GpuStatus& gpu) {
  return with_piped_input([&] { return SuiteRunner(plans, options, gpu).run(); });
}

}  // namespace slowdiff
