#include "app/runner/local_testbed.hpp"

#include <sched.h>

#include "app/passes/kernel_time.hpp"
#include "app/runner/load_reference.hpp"
#include "app/suites/listing.hpp"
#include "app/workers/worker_process.hpp"
#include "probes/environment/libraries.hpp"
#include "probes/environment/machine.hpp"
#include "probes/process/clock.hpp"
#include "probes/stacks/python_probe.hpp"
#include "probes/syscalls/outside_effects.hpp"

namespace slowdiff {

double LocalTestbed::now() const {
  return monotonic_seconds();
}

std::size_t LocalTestbed::random_below(std::size_t limit) {
  return std::uniform_int_distribution<std::size_t>(0, limit - 1)(random_);
}

std::optional<int> LocalTestbed::current_cpu() const {
  const int cpu = sched_getcpu();
  return cpu >= 0 ? std::optional(cpu) : std::nullopt;
}

double LocalTestbed::measure_load() {
  // Measuring it takes 12 ms, and a harness's turn can be as short.
  constexpr double lifetime_seconds = 0.2;
  if (now() >= load_expires_) {
    load_ = slowdiff::measure_load();
    load_expires_ = now() + lifetime_seconds;
  }
  return load_;
}

double LocalTestbed::free_memory_bytes() const {
  return static_cast<double>(available_memory_bytes().value_or(0));
}

std::unique_ptr<Worker> LocalTestbed::launch(Plans plans) {
  return std::make_unique<WorkerProcess>(recipe_of(plans), timeout_of(*plans.back()));
}

Environment LocalTestbed::libraries_of(const CasePlan& plan, const Worker& worker) {
  return describe_libraries(executor_for(plan)->code_files(worker.facts().pid));
}

std::string LocalTestbed::python_of(const CasePlan& plan, const Worker& worker) {
  const std::vector<std::string> files = executor_for(plan)->code_files(worker.facts().pid);
  return python_among({files.begin(), files.end()});
}

bool LocalTestbed::only_computes(const CasePlan& plan) {
  return slowdiff::only_computes(
      {.worker = executor_for(plan)->recipe(), .timeout_seconds = timeout_of(plan)});
}

HarnessOutput LocalTestbed::run_harness(const CasePlan& plan, std::span<const Argv> selectors,
                                        const Effort& effort, std::optional<int> cpu) {
  const SuiteProcess process = suite_of(plan)->process(selectors, effort);
  HarnessOutput output;
  try {
    WorkerProcess launcher(recipe_of(process, plan), timeout_of(plan));
    launcher.start();
    if (cpu) launcher.start_commands_on(*cpu);
    output.usage = launcher.sample(1, 1, 0).front();
    output.peak_memory_bytes = launcher.facts().peak_memory_bytes;
  } catch (const CaseEnded& ending) {
    output.death = ending;
  }
  output.report = read_results(process.results, &output.why_no_report);
  return output;
}

KernelTimes LocalTestbed::time_kernels(const CasePlan& plan, std::uint64_t calls_per_sample,
                                       double seconds) {
  return slowdiff::time_kernels(plan, calls_per_sample, seconds);
}

}  // namespace slowdiff
