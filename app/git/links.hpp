#pragma once

#include <functional>
#include <string>
#include <vector>

#include "probes/process/child.hpp"

namespace slowdiff {

// How a watched build made one program or shared library.
struct Link {
  std::string output;  // absolute, and through no link
  std::string cwd;
  std::vector<std::string> argv;  // without its output

  // With `pads`, objects that only take room, strewn before its own by `random_below`.
  ProcessSpec again(const std::string& path, const std::vector<std::string>& pads = {},
                    const std::function<std::size_t(std::size_t)>& random_below = {}) const;
};

// The last link of each file that still lies under `root`, from what compiler_hooks/ld left in
// `folder`.
std::vector<Link> links_in(const std::string& folder, const std::string& root);

}  // namespace slowdiff
