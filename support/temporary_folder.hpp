#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "support/descriptor.hpp"

namespace slowdiff {

// Starts the name of each temporary folder that holds a checkout.
inline constexpr std::string_view checkout_prefix = "slowdiff-git-";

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
