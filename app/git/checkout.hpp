#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "app/git/build_folders.hpp"
#include "app/git/commit_files.hpp"
#include "app/git/links.hpp"
#include "app/runner/paired_run.hpp"
#include "scenarios/plan.hpp"
#include "support/temporary_folder.hpp"

namespace slowdiff {

// A commit in a temporary folder, removed with this object. Every one has a path of the same
// length, since that length shifts a program's stack and strings.
//
// Make each just before its build. Its files are then newer than all that earlier builds left, so a
// tool that goes by times compiles them, wherever it keeps its objects.
class Checkout {
 public:
  Checkout(const Repository& repository, std::string commit);
  Checkout(const Checkout&) = delete;
  Checkout& operator=(const Checkout&) = delete;
  ~Checkout();

  const std::string& commit() const { return commit_; }
  const std::string& root() const { return root_; }
  const std::string& users_root() const { return repository_.root(); }
  // Where commands run: src/ here, if slowdiff was started in src/.
  std::string folder() const { return root_ + "/" + repository_.prefix(); }
  const std::vector<MissingSubmodule>& missing_submodules() const { return missing_submodules_; }

  // Of its build, unless that was plain.
  std::vector<Link> links() const { return links_in(scratch("links"), parent_->path()); }
  // A folder beside it, for slowdiff's own files.
  std::string scratch(const char* name) const;

  // Returns why it failed, with the end of its output.
  std::optional<std::string> build(Argv command, bool is_plain);
  std::vector<CasePlan> with_own_build_folders(std::vector<CasePlan> plans) const;

 private:
  const Repository& repository_;
  std::string commit_;
  std::unique_ptr<TemporaryFolder> parent_;  // of the root, so that ../build is its own too
  std::string root_;
  std::vector<MissingSubmodule> missing_submodules_;
  BuildFolders build_folders_;
};

// What to build and measure in each checkout.
struct GitJob {
  Argv build;                   // empty if there is nothing to build
  bool is_build_plain = false;  // it gets no line tables, and no other layouts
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
