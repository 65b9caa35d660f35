#pragma once

#include <span>

namespace slowdiff {

struct ImportFormat;

// The table of importers, after those that run one of NVIDIA's tools, which reports/ may not do.
std::span<const ImportFormat* const> all_import_formats();

}  // namespace slowdiff
