#pragma once

#include <string>

#include "reports/model/report.hpp"
#include "support/text_source.hpp"

namespace slowdiff {

// What `ncu --csv` prints, on its raw or its details page. A case is a kernel with one grid and
// block, and its launches are the samples.
Report read_nsight_compute(const std::string& path, TextSource& text);

}  // namespace slowdiff
