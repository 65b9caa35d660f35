#pragma once

#include <string>
#include <vector>

#include "app/git/repository.hpp"

namespace slowdiff {

// A submodule whose commit the user's clone lacks. Its folder is left empty.
struct MissingSubmodule {
  std::string path, commit;
  bool is_checked_out = false;  // by the user, at another commit
  bool is_optional = false;     // `git submodule update` would not fetch it either

  bool operator==(const MissingSubmodule&) const = default;
};

// Writes the files of a commit and of its submodules into the new folder `root`, each as a
// repository of its own that borrows the user's objects. Unlike a worktree, that leaves no record
// in the user's repository, and a build that runs git cannot change theirs.
std::vector<MissingSubmodule> write_commit(const Repository& repository, const std::string& commit,
                                           const std::string& root);
// For one that was written for another commit of the same files.
void move_to_commit(const Repository& repository, const std::string& commit,
                    const std::string& root);

}  // namespace slowdiff
