#pragma once

#include <string>

#include "reports/model/document.hpp"

namespace slowdiff {

// One page that needs nothing else. Where scripts are forbidden, it shows `plain_text`.
std::string to_html(const Document& document, const std::string& plain_text);

}  // namespace slowdiff
