#pragma once

#include <map>

#include "app/cli/project.hpp"
#include "app/git/compare_commits.hpp"

namespace slowdiff {

// What a command line and each commit's slowdiff.json say about some commits. The head's file
// gives the metrics and the thresholds, and serves a commit that has none.
class CommitPlanner {
 public:
  CommitPlanner(const Options& typed, const Repository& repository, const CommitRange& range);

  // With the head's file.
  const Options& options() const { return options_; }
  BuildRecipe recipe(const std::string& commit) const;
  // It refers to this object. Throws InputError if there is nothing to measure.
  GitJob job() const;

 private:
  const Project& project_of(const std::string& commit) const;
  std::vector<CasePlan> plan(const Checkout& checkout, bool is_head) const;
  PairedPlans choose(PairedPlans planned) const;

  const Options& typed_;
  const Repository& repository_;
  CommitRange range_;
  Options options_;
  mutable std::map<std::string, Project> projects_;
  mutable std::map<std::string, std::string> mistakes_;  // in the file of a commit
};

// --git, or else the project's base. Throws InputError if that is no commit.
std::string base_or_range(const Options& options, const Repository& repository);

}  // namespace slowdiff
