#pragma once

#include "reports/model/document.hpp"
#include "support/value.hpp"

namespace slowdiff {

// What the page's scripts draw: worded and rounded, and with quantiles in place of samples.
Value page_data(const Document& document);

}  // namespace slowdiff
