#pragma once

#include "app/suites/harness.hpp"

namespace slowdiff {

// Whether the command's words and scripts suggest a harness that only running it can find, or find
// whole. Nothing is run. A harness that this misses is still seen while the command is timed.
bool may_wrap_harness(const CasePlan& plan);

// A harness among the words of a program that runs it where we cannot see, such as docker.
std::optional<FoundHarness> harness_out_of_reach(const CasePlan& plan);

}  // namespace slowdiff
