#include "support/temporary_folder.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "support/error.hpp"

namespace slowdiff {

TemporaryFolder::TemporaryFolder(std::string_view purpose, std::string_view prefix) {
  const char* chosen = std::getenv("TMPDIR");
  const std::string parent = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  path_ = fmt::format("{}/{}XXXXXX", parent, prefix);
  if (mkdtemp(path_.data()) == nullptr) {
    throw InputError(fmt::format("cannot {} in {}: {}; set TMPDIR to a writable folder", purpose,
                                 parent, std::strerror(errno)));
  }
  path_ = std::filesystem::canonical(path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace slowdiff
