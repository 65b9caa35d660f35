#pragma once

#include <string>
#include <vector>

#include "reports/model/source_code.hpp"

namespace slowdiff {

// The statements of each file, by the `ast` of that interpreter. One that does not parse has none.
std::vector<std::vector<Statement>> python_statements(const std::string& interpreter,
                                                      const std::vector<std::string>& paths);

}  // namespace slowdiff
