#pragma once

#include <string_view>
#include <vector>

#include "reports/model/source_code.hpp"

namespace slowdiff {

// The statements of a file in C, C++, JavaScript or their like. Debug information says which lines
// ran, and in which function; this only tells where each statement starts and ends.
std::vector<Statement> brace_statements(std::string_view text);

}  // namespace slowdiff
