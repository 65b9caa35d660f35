#pragma once

#include <vector>

#include "app/runner/extra_passes.hpp"
#include "app/runner/progress.hpp"
#include "reports/compare/compare.hpp"

namespace slowdiff {

struct PairedPlans {
  std::vector<CasePlan> base, head;  // matched by id
  std::optional<Shard> shard;
};

struct PairedResult {
  Diff diff;
  bool head_timed_out = false;
};

// Measures in interleaved pairs until each case is decided or its budget is spent. Undecided cases
// take turns. After Ctrl-C the diff is partial.
PairedResult run_pairs(const PairedPlans& plans, const CompareOptions& compare,
                       const PassOptions& passes, GpuStatus& gpu, Progress& progress);

}  // namespace slowdiff
