#pragma once

#include <span>
#include <string>

#include "reports/model/document.hpp"

namespace slowdiff {

struct ImportFormat;

// Reads any file that slowdiff writes or imports, told apart by content. Throws InputError.
// `formats` replaces the table of other tools' formats.
Document read_document(const std::string& path, std::span<const ImportFormat* const> formats = {});

// The same for a file that must hold measurements.
Report read_report(const std::string& path, std::span<const ImportFormat* const> formats = {});
// For a running harness's results, whose names must match those that it listed.
Report read_unmasked_report(const std::string& path);

}  // namespace slowdiff
