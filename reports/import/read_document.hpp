#pragma once

#include <string>

#include "reports/model/document.hpp"

namespace slowdiff {

// Reads any file that slowdiff writes or imports, told apart by content. Throws InputError.
Document read_document(const std::string& path);

// The same for a file that must hold measurements.
Report read_report(const std::string& path);

}  // namespace slowdiff
