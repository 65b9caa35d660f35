#pragma once

namespace slowdiff {

// Frames that are no function. Code without symbols is named after its file, as in "[libz]".
inline constexpr const char* omitted_frame = "...";  // callers or stacks that were not kept
inline constexpr const char* plt_frame = "[plt]";    // a stub that jumps into a library

}  // namespace slowdiff
