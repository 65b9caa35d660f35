#pragma once

#include <string>
#include <vector>

#include "reports/model/diff.hpp"

namespace slowdiff {

inline constexpr const char* accept_trailer = "Slowdiff-Accept";

// Marks the cases that match a glob as accepted, and notes each glob that accepts none.
void accept_matching(const std::vector<std::string>& globs, Diff& diff);

}  // namespace slowdiff
