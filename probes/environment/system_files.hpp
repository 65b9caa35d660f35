#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace slowdiff {

// Readers for the small text files of /proc and /sys. Each gives nothing where a file is missing.

std::string first_line(const std::string& path);

// What follows `name` on the line that starts with it, as in "MemTotal:  16 kB" or "file 4096".
std::string field_of(std::string_view text, std::string_view name);

std::optional<double> leading_number(std::string_view text);

}  // namespace slowdiff
