#pragma once

#include <optional>
#include <string>

#include "reports/findings/causes/stack_changes.hpp"

namespace slowdiff {

// `layout`: the two programs have the same instructions and data, and those that ran have moved.
std::optional<Finding> only_moved(const ProbedChange& change);

// The same is true of the code that was sampled, but other code changed, which may steer it.
std::optional<std::string> moved_code_note(const ProbedChange& change);

}  // namespace slowdiff
