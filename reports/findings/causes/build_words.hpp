#pragma once

#include <string>
#include <vector>

namespace slowdiff {

// How a file was compiled, by the producer that its debug information names.
struct BuildWords {
  explicit BuildWords(const std::string& producer);

  std::string compiler;              // "GCC 12.2.0"
  std::vector<std::string> flags;    // those that can change its code; the first is its -O
  std::vector<std::string> defines;  // "-DROUNDS=2", "-UNDEBUG"
};

}  // namespace slowdiff
