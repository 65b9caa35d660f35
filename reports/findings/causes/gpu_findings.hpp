#pragma once

#include <vector>

#include "reports/model/report.hpp"

namespace slowdiff {

// What two traces show of a change of `added_seconds` per call, which is negative for a speed-up:
// kernels, copies, synchronisation and idle time, or host ranges where there is no device work to
// compare. The largest share comes first. Empty unless both cases were traced.
std::vector<Finding> gpu_findings(const Case& base, const Case& head, double added_seconds);

}  // namespace slowdiff
