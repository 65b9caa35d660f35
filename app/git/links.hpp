#pragma once

#include <functional>
#include <string>
#include <vector>

#include "probes/process/child.hpp"

namespace slowdiff {

// How a watched build made one program or shared library.
struct Link {
  std::string output;  // absolute, and through no link; the build may have copied or moved it there
  std::string name;    // as it was linked, which a library without a soname goes by
  std::string cwd;
  std::vector<std::string> variables;  // those that steer a linker, as NAME=VALUE
  std::vector<std::string> argv;       // without its output

  bool is_by_go() const;
  // With `pads`, objects that only take room, strewn before its own by `random_below`. Go's linker
  // shuffles its functions instead.
  ProcessSpec again(const std::string& path, const std::vector<std::string>& pads = {},
                    const std::function<std::size_t(std::size_t)>& random_below = {}) const;
  // Whether linking it again, into `path`, gave what the build made.
  bool is_reproduced_in(const std::string& path) const;
};

void save_links(const std::vector<Link>& links, const std::string& folder);
std::vector<Link> links_in(const std::string& folder);

}  // namespace slowdiff
