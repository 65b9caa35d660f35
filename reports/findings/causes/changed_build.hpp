#pragma once

#include <optional>

#include "reports/findings/causes/code_diff.hpp"
#include "reports/findings/causes/stack_changes.hpp"

namespace slowdiff {

// Where most of a change lies in files that the two sides compiled with other flags, or with
// another compiler, by their debug information.
std::optional<Finding> changed_build(const ProbedChange& change);

// Where most of it lies under code that uses a macro which the two sides' builds define otherwise.
std::optional<Finding> changed_define(const ProbedChange& change, const CodeDiff& diff);

}  // namespace slowdiff
