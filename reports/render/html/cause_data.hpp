#pragma once

#include "reports/model/diff.hpp"

namespace slowdiff {

// [{kind, message, percent, nested, folded, place, url, hunk: [[mark, number, text, is_blamed]]}]
Value causes_data(const CaseDiff& compared, const Diff& diff);

}  // namespace slowdiff
