#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "app/git/build_folders.hpp"
#include "app/git/commit_files.hpp"
#include "app/git/kept_build.hpp"
#include "app/git/links.hpp"
#include "scenarios/plan.hpp"

namespace slowdiff {

// A commit in a folder of its own, which is a kept build if there is one. Every one has a path of
// the same length, since that length shifts a program's stack and strings.
//
// Make each just before its build. Its files are then newer than all that earlier builds left, so a
// tool that goes by times compiles them, wherever it keeps its objects.
class Checkout {
 public:
  Checkout(const Repository& repository, std::string commit, BuildRecipe recipe);
  Checkout(const Checkout&) = delete;
  Checkout& operator=(const Checkout&) = delete;
  ~Checkout();

  const Repository& repository() const { return repository_; }
  const std::string& commit() const { return commit_; }
  std::string name() const { return repository_.short_name(commit_); }
  const std::string& root() const { return root_; }
  const std::string& users_root() const { return repository_.root(); }
  // Where commands run: src/ here, if slowdiff was started in src/.
  std::string folder() const { return root_ + "/" + repository_.prefix(); }
  const std::vector<MissingSubmodule>& missing_submodules() const { return missing_submodules_; }

  const BuildRecipe& recipe() const { return recipe_; }
  std::string build_folder() const { return root_ + "/" + recipe_.folder; }
  bool was_kept() const { return was_kept_; }
  // Returns why it failed, with the end of its output.
  std::optional<std::string> build();
  // After that, if the user would want to know.
  const std::string& why_not_kept() const { return why_not_kept_; }

  // Of its build, unless that was plain.
  std::vector<Link> links() const { return links_in(scratch("links")); }
  // The programs and shared libraries in it, and beside it.
  std::vector<std::string> programs() const;
  // A folder beside it, for slowdiff's own files.
  std::string scratch(const char* name) const;
  std::vector<CasePlan> with_own_build_folders(std::vector<CasePlan> plans) const;

 private:
  std::vector<MissingSubmodule> take_files();
  void keep(BuildOutcome outcome);

  const Repository& repository_;
  std::string commit_;
  BuildRecipe recipe_;
  KeptBuild kept_build_;
  std::unique_ptr<BuildSlot> slot_;  // the root's parent, so that ../build is its own too
  bool was_kept_;
  std::string root_, why_not_kept_;
  std::vector<MissingSubmodule> missing_submodules_;
  BuildFolders build_folders_;
};

}  // namespace slowdiff
