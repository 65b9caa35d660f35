#pragma once

#include <memory>
#include <string>
#include <vector>

#include "app/git/build_cache.hpp"
#include "app/git/repository.hpp"
#include "app/git/watched_build.hpp"

namespace slowdiff {

struct BuildRecipe {
  std::vector<std::string> command;  // empty if there is nothing to build
  std::string folder;                // where it runs: "" or "sub/folder/"
  bool is_plain = false;             // it is not watched, and so not kept either
  bool is_cached = false;            // both sides must lie in one place, for paths of one length
  bool may_be_reused = true;
};

// When a build may stand for building a commit again: its files, command and environment are the
// same, and so is all that it used outside its folder.
class KeptBuild {
 public:
  KeptBuild(const Repository& repository, std::string commit, const BuildRecipe& recipe);

  // With what measuring had added to it removed; null if there is none.
  std::unique_ptr<BuildSlot> find() const;
  // Returns why it could not, if the user would want to know.
  std::string keep(BuildSlot& slot, const BuildOutcome& outcome) const;
  // After measuring: removes what that has added to a kept one, or else all of it.
  static void put_back(BuildSlot& slot);

 private:
  std::string history() const;

  const Repository& repository_;
  std::string commit_, key_;  // it has no key if it cannot be kept
  bool may_be_reused_;
};

std::string digest_of_text(const std::string& text);

}  // namespace slowdiff
