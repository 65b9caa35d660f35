#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace slowdiff {

// What a file's name and first bytes say about it.

bool is_documentation(const std::string& path);
// A compiler's input, or a recipe for one.
bool is_compiled_source(const std::string& path);
// A program, a library or an archive of code.
bool is_binary(const std::string& path);
// A binary or a script, as opposed to data.
bool is_code(const std::string& path);

// When it was last written, moved or linked, which a copy cannot backdate; 0 if it is gone.
std::int64_t changed_at_ns(const std::string& path);
// Whether it was read since it was written; absent if it is gone.
std::optional<bool> was_read(const std::string& path);

// Empty if it cannot be read. A huge file gives only its start.
std::string content_of(const std::string& path);
// Whether two texts have most of their lines in common.
bool are_alike(std::string_view first, std::string_view second);

}  // namespace slowdiff
