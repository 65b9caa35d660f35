#pragma once

#include <string>

#include "app/suites/suite.hpp"

namespace slowdiff {

// Leaves the benchmark's part of each stack, and takes the harness's own work out of the totals.
// Code that the compiler has inlined into the harness's loop gets `benchmark` for a name.
void remove_harness_frames(const SuiteTraits& traits, const std::string& benchmark,
                           Profile& profile);

}  // namespace slowdiff
