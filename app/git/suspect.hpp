#pragma once

#include "app/git/checkout.hpp"

namespace slowdiff {

// Runs each side of each case that passed once more, to see which files it uses. Marks the case as
// suspect if both ran one outside copy of something in which the checkouts differ.
void mark_shadowed_cases(const Repository& repository, const Checkout& base, const Checkout& head,
                         const PairedPlans& plans, Progress& progress, Diff& diff);

}  // namespace slowdiff
