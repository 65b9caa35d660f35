#pragma once

#include <functional>
#include <string>
#include <vector>

#include "app/git/checkout.hpp"
#include "app/runner/paired_run.hpp"

namespace slowdiff {

// What to build and measure in each checkout.
struct GitJob {
  std::function<BuildRecipe(const std::string& commit)> build;
  // Gives one side's cases, with their paths moved into a checkout.
  std::function<std::vector<CasePlan>(const Checkout& checkout, bool is_head)> plan;
  // Lists the suites among them, once both are built, and chooses the cases to measure.
  std::function<PairedPlans(PairedPlans planned)> choose;
  CompareOptions compare;
  PassOptions passes;
  bool checks_files = true;  // whether each side uses those of its own checkout
  // If set, it compares what the two have built, and nothing is run.
  std::function<Diff(const Checkout& base, const Checkout& head)> compare_files;
};

// Builds it, and says so. Returns why that failed.
std::optional<std::string> build_with_progress(Checkout& checkout, Progress& progress);

// Compares two built checkouts in pairs.
PairedResult compare_checkouts(const Repository& repository, const Checkout& base,
                               const Checkout& head, const GitJob& job, GpuStatus& gpu,
                               Progress& progress);

// Checks out and builds both ends, and compares them. A failed build is a failed case.
Diff compare_commits(const Repository& repository, const CommitRange& range, const GitJob& job,
                     GpuStatus& gpu);

// The diff of two commits of which one does not build.
Diff unbuilt_diff(const Repository& repository, const CommitRange& range, const Checkout& broken,
                  const std::string& failure, const GitJob& job);

}  // namespace slowdiff
