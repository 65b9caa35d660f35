#pragma once

#include <array>
#include <string>

#include "reports/model/report.hpp"

namespace slowdiff {

// Gives both profiles of a probed pair the sources that they were sampled in, or the head a reason
// why not. `folders` are where the two sides ran.
void read_sources(Case& base, Case& head, const std::array<std::string, 2>& folders,
                  bool may_be_quoted);

}  // namespace slowdiff
