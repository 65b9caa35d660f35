#include "reports/model/frames.hpp"

#include <algorithm>
#include <array>

#include "reports/model/diff.hpp"
#include "support/strings.hpp"

namespace slowdiff {

bool is_runtime(const std::string& function, const std::string& library) {
  static constexpr std::array runtimes{"libc",   "libm",    "libstdc++",  "libgcc_s",
                                       "libc++", "libmvec", "libpthread", "vdso"};
  const std::string name = library.substr(library.find('.') + 1);
  return function.starts_with("std::") || function.starts_with("__gnu_cxx::") ||
         function == plt_frame || contains(function, "(<frozen importlib") ||
         name.starts_with("ld-") || std::ranges::count(runtimes, name) > 0;
}

std::set<std::string> library_frames(const Profile& profile) {
  std::set<std::string> frames;
  for (const auto& [frame, library] : profile.libraries) frames.insert(frame);
  // Of Python's functions, those hold only the innermost.
  for (const PlacedStack& stack : profile.placed) {
    if (!is_python(stack.spent)) continue;
    for (const PlacedFrame& frame : stack.frames) {
      if (!frame.is_users || contains(frame.path, "-packages/") ||
          contains(frame.path, "/lib/python"))
        frames.insert(frame.place.python_frame());
    }
  }
  return frames;
}

std::vector<std::string> library_frames(const std::vector<StackChange>& stacks, const Profile& base,
                                        const Profile& head) {
  std::set<std::string> known = library_frames(base);
  known.merge(library_frames(head));
  std::vector<std::string> frames;
  for (const StackChange& stack : stacks) {
    for (const std::string& frame : stack.frames) {
      if (known.erase(frame) > 0) frames.push_back(frame);
    }
  }
  return frames;
}

}  // namespace slowdiff
