#pragma once

#include <string>

#include "reports/model/source_code.hpp"

namespace slowdiff {

// A few lines of the unified diff, around the change that is nearest to a line of one side.
std::string hunk_near(const SourceFile& base, const SourceFile& head, bool in_head, int line);

}  // namespace slowdiff
