#pragma once

#include <vector>

#include "reports/model/report.hpp"

namespace slowdiff {

// What one report shows by itself: cliffs, crossovers, scaling, cold starts, noise and the like.
std::vector<Finding> report_findings(const Report& report);

// The part that single cases show: incomplete_trace, launch_bound, cold_start, onset and noise.
// Cases that show the same thing share one finding, which describes the worst of them.
std::vector<Finding> find_in_cases(const Report& report);

}  // namespace slowdiff
