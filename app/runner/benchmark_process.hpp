#pragma once

#include <set>
#include <span>
#include <vector>

#include "app/suites/suite.hpp"
#include "app/workers/worker.hpp"

namespace slowdiff {

// Null unless the case is a benchmark that can be run.
const Suite* suite_of(const CasePlan& plan);

// A benchmark that waits for a process.
struct WaitingBenchmark {
  const CasePlan* plan;
  const CasePlan* other_side;  // null outside a pair
  double seconds;              // that a process is to spend on it
  bool runs_alone;             // if its harness allows
};

// Each batch, of indices, is for one process. Benchmarks share one where starting it is dear.
std::vector<std::vector<std::size_t>> batches_of(std::span<const WaitingBenchmark> waiting);

template <class Items>
auto picked(const Items& items, const std::vector<std::size_t>& indices) {
  std::vector<typename Items::value_type> chosen;
  for (const std::size_t index : indices) chosen.push_back(items[index]);
  return chosen;
}

// The case of an imported report that is this benchmark's; null if it has none.
const Case* result_in(const Report& report, const BenchmarkWorkload& benchmark);

// All that a result holds, as one process. A summary becomes its only sample.
ProcessRun process_of(const Case& result);
// The iterations that it was timed over; absent if its harness does not say.
std::optional<double> iterations_of(const Case& result);

// One fresh process of a harness that is driven by flags, or run as a whole.
class BenchmarkProcess {
 public:
  // The plans are of one suite. Runs it to its end, and again if it was batched by a slow first
  // call. Throws CaseEnded only for a wrapper. It starts on `cpu`, and is not bound to it.
  BenchmarkProcess(std::span<const CasePlan* const> plans, const Effort& effort, int cpu = -1);

  // Whether it failed, or lost a result, while running several that could each be run alone.
  bool failed_together() const { return (death_ || lacks_result_) && selections_ > 1; }
  std::size_t selections() const { return selections_; }

  // Throws CaseEnded if the benchmark failed or was skipped.
  const Case& result_of(const CasePlan& plan) const;
  const Report& report() const { return *report_; }
  const Sample& usage() const { return usage_; }

  // Adds a process, made of one of its results, to a case.
  void record(const CasePlan& plan, ProcessRun run, Case& measured) const;

  // For each sample, the time that other programs provably took. Absent unless the harness gives
  // CPU times, and the process worked on one thread and never slept.
  std::optional<std::vector<double>> preempted_in(const ProcessRun& run) const;

 private:
  void run_once(std::span<const CasePlan* const> plans, const Effort& effort, int cpu);
  // The selectors of those whose samples were sized by a slow first call.
  std::set<Argv> batched_cold(std::span<const CasePlan* const> plans) const;

  std::size_t selections_ = 0;
  std::optional<CaseEnded> death_;
  std::optional<Report> report_;
  bool lacks_result_ = false;
  std::string why_no_report_;
  Sample usage_;
  std::optional<std::uint64_t> peak_memory_bytes_;
};

}  // namespace slowdiff
