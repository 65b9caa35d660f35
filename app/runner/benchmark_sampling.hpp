#pragma once

#include <span>

#include "reports/model/report.hpp"
#include "scenarios/scenario.hpp"

namespace slowdiff {

struct SampledBenchmark {
  const CasePlan* plan;
  Case* measured;
};

// One fresh process of `run` for a batch of a suite's benchmarks, with about `seconds` for each. It
// adds a process to each case that it reaches, or ends the case.
void sample_benchmarks(std::span<const SampledBenchmark> batch, double seconds);

}  // namespace slowdiff
