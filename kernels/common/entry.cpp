// The entry point of each module. kernels/CMakeLists.txt lists the built-ins that it serves.
#include <map>

#include "kernels/builtins.hpp"

const slowdiff_workload* slowdiff_plugin(const char* name) {
  using namespace slowdiff::kernels;
  const std::map<std::string_view, const slowdiff_workload*> served{
#include SERVED_BUILTINS
  };
  return served.contains(name) ? served.at(name) : nullptr;
}
