#pragma once

#include <set>
#include <span>
#include <vector>

#include "app/engine/testbed.hpp"

namespace slowdiff {

// The case of an imported report that is this benchmark's; null if it has none.
const Case* result_in(const Report& report, const BenchmarkWorkload& benchmark);

// All that a result holds, as one process. A summary becomes its only sample.
ProcessRun process_of(const Case& result);
// The iterations that it was timed over; absent if its harness does not say.
std::optional<double> iterations_of(const Case& result);

// One fresh process of a harness that is driven by flags, or run as a whole.
class HarnessProcess {
 public:
  // The plans are of one suite. Runs it to its end, and again if it was batched by a slow first
  // call. Throws CaseEnded only for a wrapper. It starts on `cpu`, and is not bound to it.
  HarnessProcess(Testbed& testbed, Plans plans, const Effort& effort, std::optional<int> cpu);

  // Whether it failed, or lost a result, while running several that could each be run alone.
  bool failed_together() const { return (output_.death || lacks_result_) && selections() > 1; }
  std::size_t selections() const { return selectors_.size(); }

  // Throws CaseEnded if the benchmark failed or was skipped.
  const Case& result_of(const CasePlan& plan) const;
  const Report& report() const { return *output_.report; }
  const Sample& usage() const { return output_.usage; }

  // Adds what else it knows of a benchmark to a run made of its result, and to its case.
  void record(const CasePlan& plan, ProcessRun& run, Case& measured) const;

  // For each sample, the time that other programs provably took. Absent unless the harness gives
  // CPU times, and the process worked on one thread and never slept.
  std::optional<std::vector<double>> preempted_in(const ProcessRun& run) const;

 private:
  void take(HarnessOutput output, Plans plans);
  // The selectors of those whose samples were sized by a slow first call.
  std::set<Argv> batched_cold(Plans plans) const;

  std::vector<Argv> selectors_;
  HarnessOutput output_;
  bool lacks_result_ = false;
};

}  // namespace slowdiff
