#pragma once

#include <vector>

#include "app/passes/extra_passes.hpp"
#include "reports/model/report.hpp"

namespace slowdiff {

// Measures each case in several fresh processes. After Ctrl-C the report is partial, and holds the
// processes that had finished.
Report run_suite(const std::vector<CasePlan>& plans, const PassOptions& options, GpuStatus& gpu);

}  // namespace slowdiff
