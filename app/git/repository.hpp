#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/git/git_command.hpp"

namespace slowdiff {

struct CommitRange {
  std::string base, head;  // full hashes
  std::string note;        // for the user, where these are not quite the ends that they may expect
};

inline constexpr const char* shallow_remedy =
    "the clone is shallow, so fetch its history with `git fetch --unshallow` (fetch-depth: 0 in "
    "GitHub Actions, GIT_DEPTH: 0 in GitLab CI)";

// The git repository around the current folder. Methods throw InputError if git refuses.
class Repository {
 public:
  Repository();

  const std::string& root() const { return git_.folder; }
  const std::string& git_dir() const { return git_dir_; }
  // The current folder's place in it: "" or "sub/folder/".
  const std::string& prefix() const { return prefix_; }

  // "A..B" starts from the merge base if A is a branch and the two have diverged, and "A...B"
  // always. A side left out is HEAD.
  CommitRange resolve_range(const std::string& range) const;
  std::string subject(const std::string& commit) const;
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
  std::string resolve(const std::string& name) const;
  std::string how_to_get(const std::string& name) const;

  Git git_;
  std::string git_dir_, prefix_;
};

}  // namespace slowdiff
