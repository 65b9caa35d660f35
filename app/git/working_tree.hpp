#pragma once

#include <functional>
#include <string>
#include <vector>

#include "app/git/git_command.hpp"
#include "support/temporary_folder.hpp"

namespace slowdiff {

// The user's files as they are now, as a commit on top of HEAD. Its index and objects lie in a
// temporary folder, so their repository does not change. The same files give the same commit.
class WorkingTree {
 public:
  // Whether an untracked file, by its absolute path, is no part of the user's work.
  using Filter = std::function<bool(const std::string&)>;

  WorkingTree(std::string root, Filter is_left_out);

  // HEAD itself, if nothing differs from that.
  const std::string& commit() const { return commit_; }
  bool has_changes() const { return has_changes_; }
  // What git needs, beside the user's own objects, to read that commit.
  std::string objects() const { return folder_.path() + "/objects"; }
  // By path from the root, inside submodules too.
  const std::vector<std::string>& untracked() const { return untracked_; }

 private:
  std::string record(const std::string& prefix);
  std::vector<std::string> untracked_in(const Git& git) const;

  TemporaryFolder folder_{"record the working tree"};
  std::string root_, commit_;
  Filter is_left_out_;
  std::vector<std::string> untracked_;
  std::size_t files_ = 0;
  bool has_changes_ = false;
};

}  // namespace slowdiff
