#pragma once

#include "app/git/compare_commits.hpp"
#include "app/git/saved_search.hpp"

namespace slowdiff {

// Finds the commit that made the range slower. Each candidate is measured in pairs against the good
// end, and the culprit against its parent. After Ctrl-C the result holds the steps so far.
// The steps that `saved` holds are not taken again.
Bisection bisect(const Repository& repository, const CommitRange& range, const GitJob& job,
                 const SavedSearch& saved, GpuStatus& gpu);

}  // namespace slowdiff
