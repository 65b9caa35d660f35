#pragma once

#include "reports/model/document.hpp"

namespace slowdiff {

// What the page's scripts draw: worded and rounded, and with quantiles in place of samples.
std::string page_data(const Document& document);

}  // namespace slowdiff
