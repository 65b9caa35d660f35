#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/git/file_states.hpp"
#include "probes/process/child.hpp"

namespace slowdiff {

struct BuildOutcome {
  std::optional<std::string> failure;  // with the end of its output
  FileStates outside;                  // what it depends on
  bool has_asked_git = false;
  std::string blind_spot;  // why it may depend on more than that, if it may
};

struct BuildPlaces {
  std::string own;                  // the folder around its checkout
  std::string links;                // in that, for what it takes to link again
  std::vector<std::string> caches;  // see OutsideFiles
};

BuildOutcome build_plainly(const ProcessSpec& build);

// Has GCC, Clang and nvcc add line tables to all that `build` compiles, so that findings can name a
// line, and notes its links and what it depends on. The machine code stays as it is.
BuildOutcome build_watched(const ProcessSpec& build, const BuildPlaces& places);

}  // namespace slowdiff
