#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace slowdiff {

// Where the JSON starts in the first part of a program's output, if it does. `whole` says that
// no more text follows.
std::optional<std::size_t> find_json_start(std::string_view text, bool whole);

// Whether a line opens a document, unlike "[INFO] ready", "[3/9] Linking" or a structured log line.
bool opens_json(std::string_view line);

}  // namespace slowdiff
