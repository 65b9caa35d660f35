#pragma once

#include <functional>

#include "app/runner/paired_run.hpp"

namespace slowdiff {

struct EnvironmentJob {
  PairedPlans sides;
  std::function<PairedPlans(PairedPlans)> choose;  // lists suites, and selects cases
  CompareOptions compare;
  PassOptions passes;
};

// Finds the differences of two environments that make the head slower. Each mix is measured in
// pairs against the base. After Ctrl-C the result holds the steps so far.
Bisection bisect_environments(const EnvironmentJob& job, GpuStatus& gpu);

}  // namespace slowdiff
