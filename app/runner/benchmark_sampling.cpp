#include "app/runner/benchmark_sampling.hpp"

#include <algorithm>

#include "app/runner/benchmark_process.hpp"
#include "app/runner/record.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"

namespace slowdiff {
namespace {

using Batch = std::span<const SampledBenchmark>;

std::vector<const CasePlan*> plans_of(Batch batch) {
  std::vector<const CasePlan*> plans;
  for (const SampledBenchmark& one : batch) plans.push_back(one.plan);
  return plans;
}

// A later diff must know what load did to these samples. No harness says, so each iteration is
// given its share of what happened to the whole process.
void add_load(const Sample& usage, ProcessRun& run) {
  if (run.samples.empty() || !run.gpu_samples.empty()) return;
  const double share = mean(run.samples) / usage.wall;
  run.counter_samples["run_queue_seconds"] = {share * usage.run_queue};
  run.counter_samples["context_switches"] = {share * usage.context_switches};
  run.counter_samples["voluntary_context_switches"] = {share * usage.voluntary_context_switches};
  if (!run.cpu_samples.empty()) return;
  for (const double wall : run.samples) run.cpu_samples.push_back(wall * usage.cpu / usage.wall);
}

void sample_in_process(Batch batch, double seconds) {
  constexpr int samples = 4;
  Effort effort{seconds / (2 * samples), samples};  // the rest goes on finding a count
  for (const SampledBenchmark& one : batch) {
    const auto known = estimate(*one.measured, "wall");
    effort.iteration_seconds = std::max(effort.iteration_seconds, known ? known->median : 0);
    if (!known || known->median > seconds) effort.samples = 2;
  }
  const BenchmarkProcess process(plans_of(batch), effort);
  for (const SampledBenchmark& one : batch) {
    if (process.failed_together()) {
      sample_in_process({&one, 1}, seconds);
      continue;
    }
    try {
      const Case& result = process.result_of(*one.plan);
      ProcessRun run = process_of(result);
      if (const auto preempted = process.preempted_in(run); preempted && !result.own_clock) {
        run.counter_samples[preempted_counter] = *preempted;
      }
      if (!result.own_clock) add_load(process.usage(), run);
      process.record(*one.plan, std::move(run), *one.measured);
    } catch (const CaseEnded& ending) {
      record_ending(*one.measured, ending);
    }
  }
}

void sample_in_worker(Batch batch, double seconds) {
  Worker worker(recipe_of(plans_of(batch)), timeout_of(*batch.front().plan));
  for (const auto& [plan, measured] : batch) {
    if (!worker.is_alive()) return;
    try {
      measure_in(worker, *plan, seconds, *measured);
    } catch (const CaseEnded& ending) {
      record_ending(*measured, ending);
    }
  }
  worker.dismiss();
  worker.await_exit();
}

}  // namespace

void sample_benchmarks(Batch batch, double seconds) {
  const bool has_worker =
      suite_of(*batch.front().plan)->traits().driven == SuiteTraits::Driven::as_worker;
  has_worker ? sample_in_worker(batch, seconds) : sample_in_process(batch, seconds);
}

}  // namespace slowdiff
