#pragma once

#include <array>
#include <optional>
#include <string>

#include "app/sources/source_pairs.hpp"
#include "reports/model/report.hpp"

namespace slowdiff {

// The lines of one file on both sides, and the edits between them. Absent if one cannot be read.
std::optional<std::array<SourceFile, 2>> read_lines(const SourcePair& paths);

// Gives both profiles of a probed pair the sources that they were sampled in, or the head a reason
// why not. `folders` are where the two sides ran. The `changed` files are read too, unless they are
// many.
void read_sources(Case& base, Case& head, const std::array<std::string, 2>& folders,
                  const std::vector<SourcePair>& changed, bool may_be_quoted);

}  // namespace slowdiff
