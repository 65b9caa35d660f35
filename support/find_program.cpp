#include "support/find_program.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "support/strings.hpp"

namespace slowdiff {

std::optional<std::string> find_program(const std::string& name, const std::string& cwd,
                                        const char* path) {
  if (contains(name, "/")) return name;
  for (const std::string_view folder : split(path != nullptr ? path : "/usr/bin:/bin", ':')) {
    std::string file = (folder.starts_with('/') ? "" : cwd + "/").append(folder) + "/" + name;
    struct stat status{};
    const bool is_file = stat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode);
    if (is_file && access(file.c_str(), X_OK) == 0) return file;
  }
  return std::nullopt;
}

}  // namespace slowdiff
