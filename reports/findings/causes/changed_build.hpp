#pragma once

#include <optional>

#include "reports/findings/causes/stack_changes.hpp"

namespace slowdiff {

// Where most of a change lies in files that the two sides compiled with other flags, or with
// another compiler, by their debug information.
std::optional<Finding> changed_build(const ProbedChange& change);

}  // namespace slowdiff
