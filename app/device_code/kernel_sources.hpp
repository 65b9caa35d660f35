#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "app/sources/source_pairs.hpp"
#include "reports/findings/causes/kernel_code.hpp"

namespace slowdiff {

// For a path in a cubin's line table. The headers of CUDA and Triton are not the user's.
PlacedFrame kernel_frame_in(const std::string& path);

// The source files of changed kernels, each pair of which is read once.
class KernelSources {
 public:
  // Adds the line's text and its hunk, if the sources are still what `binaries` were built from.
  void quote(CodeChange& change, const std::array<CodeByLine, 2>& code,
             const std::array<std::string, 2>& binaries);

 private:
  std::map<SourcePair, std::optional<std::array<SourceFile, 2>>> files_;
};

}  // namespace slowdiff
