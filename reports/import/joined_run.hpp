#pragma once

#include <vector>

#include "reports/model/report.hpp"

namespace slowdiff {

// One run from several files: the union of their cases. Files that repeat a case, from one tool
// and with the same parameters, are further processes of it. `parts` is not empty.
Report joined_run(std::vector<Report> parts);

}  // namespace slowdiff
