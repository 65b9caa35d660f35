#pragma once

#include <optional>
#include <string>

#include "probes/process/probed_process.hpp"
#include "reports/model/report.hpp"
#include "scenarios/scenario.hpp"

namespace slowdiff {

// The extra passes of a benchmark whose harness is driven by flags. Each runs it alone, for as
// many iterations as take about `seconds` at `pace`, so that both sides of a pair do equal work.

void probe_benchmark(const CasePlan& plan, double seconds, double pace, Case& measured);
void trace_benchmark(const CasePlan& plan, double pace,
                     const std::optional<std::string>& timeline_path, Case& measured);

// One process that is to make about so many iterations.
class BenchmarkRun {
 public:
  BenchmarkRun(const CasePlan& plan, const Case& measured, double iterations);

  // Once it has run: those of its last sample, or 0.
  double last_iterations() const;

  ProbeTarget target;

 private:
  const BenchmarkWorkload& benchmark_;
  std::string results_;
};

}  // namespace slowdiff
