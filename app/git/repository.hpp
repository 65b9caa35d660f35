#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "app/git/git_command.hpp"
#include "app/git/working_tree.hpp"

namespace slowdiff {

struct CommitRange {
  std::string base, head;  // full hashes
  std::string note;        // for the user, where these are not quite the ends that they may expect
};

inline bool is_range(const std::string& typed) {
  return typed.find("..") != std::string::npos;
}

inline constexpr const char* shallow_remedy =
    "the clone is shallow, so fetch its history with `git fetch --unshallow` (fetch-depth: 0 in "
    "GitHub Actions, GIT_DEPTH: 0 in GitLab CI)";

// The git repository around the current folder. Methods throw InputError if git refuses.
class Repository {
 public:
  Repository();

  const std::string& root() const { return git_.folder; }
  const std::string& git_dir() const { return git_dir_; }
  const Git& git() const { return git_; }
  // The current folder's place in it: "" or "sub/folder/".
  const std::string& prefix() const { return prefix_; }
  // The same for a folder in it.
  std::string prefix_of(const std::string& folder) const {
    return (folder + "/").substr(root().size() + 1);
  }

  // `place` starts the error.
  std::string resolve(const std::string& name, const std::string& place = "--git") const;
  // "A..B" starts from the merge base if A is a branch and the two have diverged, and "A...B"
  // always. A side left out is HEAD.
  CommitRange resolve_range(const std::string& range) const;
  // From A, or its merge base if it is a branch, to the working tree. Throws InputError if it
  // `needs_a_change`, and they are one commit.
  CommitRange range_to_working_tree(const std::string& name, bool needs_a_change,
                                    WorkingTree::Filter left_out);
  // Its files as a commit, which the other methods then know. See WorkingTree.
  const std::string& record_working_tree(WorkingTree::Filter left_out);
  // Null unless `commit` is the recorded working tree, with changes that are not committed.
  const WorkingTree* working_tree_at(const std::string& commit) const;
  // Origin's default branch, else main or master.
  std::string default_base() const;

  std::optional<std::string> file_at(const std::string& commit, const std::string& path) const;
  // The values of that trailer in the commits that the head adds.
  std::vector<std::string> trailers(const CommitRange& range, const std::string& key) const;
  std::string subject(const std::string& commit) const;
  // "1a2b3c4d", or "the working tree"
  std::string short_name(const std::string& commit) const;
  // "1a2b3c4d Subject"
  std::string describe(const std::string& commit) const;
  bool is_ancestor(const std::string& older, const std::string& newer) const;
  bool is_shallow() const;
  bool has_uncommitted_changes() const;
  // Throws InputError if what the user means to compare cannot be in the range, as when the change
  // has not been committed. `range` is as typed.
  void require_a_change(const std::string& range, const CommitRange& commits) const;

  // The commits that `bad` has and no good one has, those that split them most evenly first.
  std::vector<std::string> suspects(const std::string& bad,
                                    const std::vector<std::string>& good) const;

 private:
  bool is_branch(const std::string& name) const;
  std::optional<std::string> find_commit(const std::string& name) const;
  std::string how_to_get(const std::string& name) const;

  Git git_;
  std::string git_dir_, prefix_;
  std::unique_ptr<WorkingTree> working_tree_;
};

}  // namespace slowdiff
