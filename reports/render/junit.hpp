#pragma once

#include <string>

#include "reports/model/document.hpp"

namespace slowdiff {

// A test for each case, which fails where the default gate would.
std::string to_junit(const Document& document);

}  // namespace slowdiff
