#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/value.hpp"

namespace slowdiff {

inline constexpr const char* export_for_ncu =
    "export it with `ncu --import FILE --csv --page raw > FILE.csv`, and give that";

// For a file that could not be read: what it is and what to give instead, if that can be told.

// By its unpacked start. `is_whole`: all of it was searched for results.
std::optional<std::string> describe_foreign_bytes(std::string_view start, bool is_whole);
std::optional<std::string> describe_foreign_json(const Value& top);

}  // namespace slowdiff
