#include "probes/process/installation.hpp"

#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <vector>

namespace slowdiff {

std::optional<std::string> find_module(const std::string& file_name) {
  std::array<char, PATH_MAX> resolved{};
  std::vector<std::string> folders;
  if (const char* chosen = std::getenv("SLOWDIFF_MODULE_DIR")) {
    folders = {chosen};
  } else if (realpath("/proc/self/exe", resolved.data()) != nullptr) {
    std::string beside = resolved.data();
    beside.resize(beside.rfind('/'));
    folders = {beside + "/modules", beside + "/../lib/slowdiff"};
  }
  for (const std::string& folder : folders) {
    if (realpath(folder.c_str(), resolved.data()) == nullptr) continue;
    std::string path = resolved.data() + ("/" + file_name);
    if (access(path.c_str(), F_OK) == 0) return path;
  }
  return std::nullopt;
}

}  // namespace slowdiff
