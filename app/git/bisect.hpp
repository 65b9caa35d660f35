#pragma once

#include "app/git/checkout.hpp"

namespace slowdiff {

// Finds the commit that made the range slower. Each candidate is measured in pairs against the good
// end, and the culprit against its parent. After Ctrl-C the result holds the steps so far.
Bisection bisect(const Repository& repository, const CommitRange& range, const GitJob& job,
                 GpuStatus& gpu);

}  // namespace slowdiff
