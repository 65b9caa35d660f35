#pragma once

#include <string>

namespace slowdiff {

// Frames that are no function. Code without symbols is named after its file, as in "[libz]".
inline constexpr const char* omitted_frame = "...";  // callers or stacks that were not kept
inline constexpr const char* plt_frame = "[plt]";    // a stub that jumps into a library

// Whether a function is the C or C++ runtime's, or Python's machinery for imports. `library` is its
// key, as in "library.libc".
bool is_runtime(const std::string& function, const std::string& library);

}  // namespace slowdiff
