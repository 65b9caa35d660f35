#pragma once

#include <variant>

#include "reports/model/diff.hpp"
#include "reports/model/history.hpp"
#include "reports/model/report.hpp"

namespace slowdiff {

// Any file that slowdiff writes.
using Document = std::variant<Report, Diff, Bisection, History>;

}  // namespace slowdiff
