#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/value.hpp"

namespace slowdiff {

// For a file that could not be read: what it is and what to give instead, if that can be told.

// By its unpacked start. `is_whole`: all of it was searched for results.
std::optional<std::string> describe_foreign_bytes(std::string_view start, bool is_whole);
std::optional<std::string> describe_foreign_json(const Value& top);

}  // namespace slowdiff
