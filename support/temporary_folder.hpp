#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "support/descriptor.hpp"

namespace slowdiff {

// Starts the name of each temporary folder that holds a checkout.
inline constexpr std::string_view checkout_prefix = "slowdiff-git-";

// The one of those that `path` lies in, without its last slash; "" if there is none.
inline std::string temporary_checkout_of(const std::string& path) {
  const std::size_t name = path.rfind(checkout_prefix);
  return name == std::string::npos ? "" : path.substr(0, path.find('/', name));
}

// A new folder under $TMPDIR, removed with this object. If slowdiff is killed first, a small
// process that waits for that removes it.
class TemporaryFolder {
 public:
  // `purpose` completes "cannot ..." in the InputError, as "check a commit out" does.
  explicit TemporaryFolder(std::string_view purpose, std::string_view prefix = "slowdiff-");
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  // Absolute, and through no link.
  const std::string& path() const { return path_; }

 private:
  std::string path_;
  pid_t sweeper_ = -1;
  Descriptor sweeper_link_;
};

}  // namespace slowdiff
