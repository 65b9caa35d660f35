#pragma once

#include "app/cli/options.hpp"
#include "app/git/checkout.hpp"

namespace slowdiff {

// For --suite cubin: compares the machine code in the file that each checkout built, and runs
// nothing.
GitJob built_kernels_job(const Options& options, const Repository& repository);

}  // namespace slowdiff
