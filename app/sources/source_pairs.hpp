#pragma once

#include <array>
#include <string>
#include <vector>

#include "reports/model/profile.hpp"

namespace slowdiff {

// One file on both sides. A side's path is empty where it has no such file.
using SourcePair = std::array<std::string, 2>;

// The files that hold a good part of either side's samples, each with its counterpart. `folders`
// are where the two sides ran. A file is left out where the other side's sources are not known.
std::vector<SourcePair> pair_sources(const std::array<const Profile*, 2>& profiles,
                                     const std::array<std::string, 2>& folders);

}  // namespace slowdiff
