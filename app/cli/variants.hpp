#pragma once

#include <string>
#include <vector>

#include "app/cli/planning.hpp"

// The sides of `ab` where no commits are compared.
namespace slowdiff {

// --head with each of its values, or each combination of them, as options with one.
std::vector<Options> one_head_each(const Options& options);

// From the commands among the operands, or from --base and --head, with their suites listed and
// their cases chosen. With several heads, each has its own copy of every case of the base.
Sides chosen_sides(const Options& options);

}  // namespace slowdiff
