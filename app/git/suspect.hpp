#pragma once

#include <set>

#include "app/git/compare_commits.hpp"

namespace slowdiff {

// Runs each side of each case that passed once more, to see which files it uses. Marks the case as
// suspect if both ran one outside copy of something in which the checkouts differ.
void mark_shadowed_cases(const Checkout& base, const Checkout& head,
                         const std::set<std::string>& changed, const PairedPlans& plans,
                         Progress& progress, Diff& diff);

}  // namespace slowdiff
