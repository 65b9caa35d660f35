#pragma once

#include "probes/process/child.hpp"

namespace slowdiff {

// Has GCC, Clang and nvcc add line tables to all that `build` compiles, so that findings can name a
// line. The machine code stays as it is.
ProcessSpec with_line_tables(ProcessSpec build);

}  // namespace slowdiff
