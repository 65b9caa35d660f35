#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "reports/model/source_code.hpp"

namespace slowdiff {

enum class LineEnds : std::uint8_t { mean_nothing, as_in_go };

// The statements of a file in C, C++, JavaScript or their like. Debug information says which lines
// ran, and in which function; this only tells where each statement starts and ends.
std::vector<Statement> brace_statements(std::string_view text,
                                        LineEnds ends = LineEnds::mean_nothing);

}  // namespace slowdiff
