#pragma once

#include "app/cli/options.hpp"
#include "reports/compare/compare.hpp"

namespace slowdiff {

// Compares the cases that --filter leaves of two files that have been read.
Diff compare_stored(Report base, Report head, const Options& options,
                    const CompareOptions& compare);

}  // namespace slowdiff
