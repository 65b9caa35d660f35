#include "reports/model/frames.hpp"

#include <algorithm>
#include <array>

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

}  // namespace slowdiff
