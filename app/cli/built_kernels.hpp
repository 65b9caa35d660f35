#pragma once

#include "app/cli/git_job.hpp"

namespace slowdiff {

// For --suite cubin: compares the machine code in the file that each checkout built, and runs
// nothing.
GitJob built_kernels_job(const CommitPlanner& planner, const Repository& repository);

}  // namespace slowdiff
