#pragma once

#include <set>
#include <string>
#include <vector>

#include "app/passes/extra_passes.hpp"
#include "app/runner/progress.hpp"
#include "reports/compare/compare.hpp"

namespace slowdiff {

struct PairedPlans {
  std::vector<CasePlan> base, head;  // matched by id
  std::optional<Shard> shard;
  std::vector<std::string> notes;  // for the diff
};

struct PairedResult {
  Diff diff;
  std::set<std::string> timed_out;  // the cases that did so in the head, and ran in the base
};

// May change the files that a case runs, between its pairs.
class RoundObserver {
 public:
  virtual ~RoundObserver() = default;

  virtual void before_round(const std::string& /*id*/) {}
  virtual void after_round(const std::string& /*id*/) {}
  virtual void after_last_round() {}
};

// Measures in interleaved pairs until each case is decided or its budget is spent. After
// Ctrl-C the diff is partial.
PairedResult run_pairs(const PairedPlans& plans, const CompareOptions& compare,
                       const PassOptions& passes, GpuStatus& gpu, Progress& progress,
                       RoundObserver* rounds = nullptr);

}  // namespace slowdiff
