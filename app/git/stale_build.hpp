#pragma once

#include <set>

#include "app/git/checkout.hpp"
#include "reports/model/diff.hpp"

namespace slowdiff {

// Paths from the root in which the two commits differ, inside submodules too.
std::set<std::string> changed_files(const Checkout& base, const Checkout& head);

// A changed source that was read in the base's checkout while none was in the head's, which shows
// that a tool kept the base's build for the head. Else empty, as always on a noatime file system.
std::string source_that_only_base_read(const Checkout& base, const Checkout& head,
                                       const std::set<std::string>& changed);

// Marks each case that passed as suspect.
void mark_stale_build(const std::string& source, Diff& diff);

}  // namespace slowdiff
