#pragma once

#include <optional>
#include <string>

namespace slowdiff {

// Seconds since 1970 for "2025-03-14T01:00:00+02:00". A time without a zone is taken as UTC.
std::optional<double> parse_date(const std::string& text);

}  // namespace slowdiff
