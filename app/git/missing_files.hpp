#pragma once

#include <span>

#include "app/git/compare_commits.hpp"

namespace slowdiff {

// What the user's checkout has and a side's lacks. Texts name the cause and the fix.

// Why two built checkouts cannot be compared, if that is for want of a submodule.
std::optional<std::string> lacking_submodule(const Checkout& base, const Checkout& head);
// Empty if no submodule is.
std::string note_on_empty_submodules(const Checkout& checkout);

// Explains a failure by a path that leads to something in the user's checkout alone; else empty.
std::string note_on_missing_path(const Checkout& checkout, const Argv& words,
                                 const std::string& cwd, const std::string& failure);
std::string note_on_missing_path(const Checkout& checkout, std::span<const CasePlan> plans,
                                 const std::string& failure);

// Adds that note to each failed case. One that passed without an input that it names is suspect.
void explain_missing_paths(const Checkout& base, const Checkout& head, const PairedPlans& planned,
                           Diff& diff);

}  // namespace slowdiff
