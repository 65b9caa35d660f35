#pragma once

#include <optional>
#include <string>
#include <vector>

namespace slowdiff {

struct CommitRange {
  std::string base, head;  // full hashes
};

inline constexpr const char* shallow_mend =
    "the clone is shallow, so fetch its history with `git fetch --unshallow` (fetch-depth: 0 in "
    "GitHub Actions, GIT_DEPTH: 0 in GitLab CI)";

// The git repository around the current folder. Methods throw InputError if git refuses.
class Repository {
 public:
  Repository();

  const std::string& root() const { return root_; }
  // The current folder's place in it: "" or "sub/folder/".
  const std::string& prefix() const { return prefix_; }

  // "A..B", or "A...B" to start from their merge base. A side left out is HEAD.
  CommitRange resolve_range(const std::string& range) const;
  std::string subject(const std::string& commit) const;
  // "1a2b3c4d Subject"
  std::string describe(const std::string& commit) const;
  bool is_ancestor(const std::string& older, const std::string& newer) const;
  bool is_shallow() const;
  bool has_uncommitted_changes() const;

  // The commits that `bad` has and no good one has, those that split them most evenly first.
  std::vector<std::string> suspects(const std::string& bad,
                                    const std::vector<std::string>& good) const;

  // What git printed, without the last newline.
  std::string git(std::vector<std::string> arguments) const;

 private:
  std::optional<std::string> try_git(std::vector<std::string> arguments,
                                     std::string* complaint = nullptr) const;
  std::optional<std::string> find_commit(const std::string& name) const;
  std::string resolve(const std::string& name) const;
  std::string how_to_get(const std::string& name) const;

  std::string root_, prefix_;
};

}  // namespace slowdiff
