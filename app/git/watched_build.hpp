#pragma once

#include <string>

#include "probes/process/child.hpp"

namespace slowdiff {

// Has GCC, Clang and nvcc add line tables to all that `build` compiles, so that findings can name a
// line, and note its links in the folder `links`. The machine code stays as it is.
ProcessSpec watched(ProcessSpec build, const std::string& links);

}  // namespace slowdiff
