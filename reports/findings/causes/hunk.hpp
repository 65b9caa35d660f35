#pragma once

#include <string>

#include "reports/model/source_code.hpp"

namespace slowdiff {

// For quoting a printable line, whose call comes early in it.
std::string start_of(const std::string& text, std::size_t width);

// A few lines of the unified diff, around the change that is nearest to a line of one side.
std::string hunk_near(const SourceFile& base, const SourceFile& head, bool in_head, int line);

}  // namespace slowdiff
