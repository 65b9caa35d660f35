#pragma once

#include "app/suites/watched_wrapper.hpp"

namespace slowdiff {

struct WrappedSuites {
  const Harness* harness = nullptr;  // the first that has benchmarks
  std::vector<ListedBenchmark> benchmarks;
  double plain_run_seconds = 0;  // if there are none, and the command ran well to its end
};

// Runs the command, and lists each harness that it starts, with the words, folder and variables
// that it gives them. Empty if it starts none, or cannot be watched. Throws CaseEnded.
WrappedSuites list_wrapped_suites(const CasePlan& plan, const WatchedWrapper::Turn& turn);

}  // namespace slowdiff
