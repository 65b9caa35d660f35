#pragma once

#include <vector>

#include "reports/model/report.hpp"

namespace slowdiff {

// What one report shows by itself: cliffs, crossovers, scaling, cold starts, noise and the like.
std::vector<Finding> report_findings(const Report& report);

}  // namespace slowdiff
