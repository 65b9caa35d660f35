#pragma once

#include <string>

#include "reports/model/finding.hpp"
#include "reports/model/source_code.hpp"

namespace slowdiff {

inline constexpr std::size_t longest_quote = 70;

// For quoting a printable line, whose call comes early in it.
std::string start_of(const std::string& text, std::size_t width);

// Gives a finding the evidence `text` and `hunk` of a line of one side. Returns the line's start,
// in quotes.
std::string quote_line(const SourceFile& base, const SourceFile& head, bool in_head, int line,
                       Finding& found, std::size_t width = longest_quote);

// A few lines of the unified diff, around the change that is nearest to a line of one side.
std::string hunk_near(const SourceFile& base, const SourceFile& head, bool in_head, int line);

}  // namespace slowdiff
