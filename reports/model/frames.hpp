#pragma once

#include <set>
#include <string>
#include <vector>

namespace slowdiff {

struct Profile;
struct StackChange;

// Frames that are no function. Code without symbols is named after its file, as in "[libz]".
inline constexpr const char* omitted_frame = "...";  // callers or stacks that were not kept
inline constexpr const char* plt_frame = "[plt]";    // a stub that jumps into a library

// Whether a function is the C or C++ runtime's, or Python's machinery for imports. `library` is its
// key, as in "library.libc".
bool is_runtime(const std::string& function, const std::string& library);

// The frames of its stacks that are known to lie in a shared library, in an installed package or in
// Python's standard library.
std::set<std::string> library_frames(const Profile& profile);
// Those of either side that are in `stacks`.
std::vector<std::string> library_frames(const std::vector<StackChange>& stacks, const Profile& base,
                                        const Profile& head);

}  // namespace slowdiff
