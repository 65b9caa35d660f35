#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <system_error>

#include "support/descriptor.hpp"

namespace slowdiff {

// Starts the name of each temporary folder that holds a checkout.
inline constexpr std::string_view checkout_prefix = "slowdiff-git-";

// A new folder under $TMPDIR or `parent`, removed with this object. If slowdiff is killed first, a
// small process that waits for that removes it.
class TemporaryFolder {
 public:
  // `purpose` completes "cannot ..." in the InputError, as "check a commit out" does.
  explicit TemporaryFolder(std::string_view purpose, std::string_view prefix = "slowdiff-",
                           std::string parent = "");
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  // Absolute, and through no link.
  const std::string& path() const { return path_; }
  // Leaves it in place after all.
  void keep();

 private:
  std::string path_;
  bool is_kept_ = false;
  pid_t sweeper_ = -1;
  Descriptor sweeper_link_;
};

// With all that it holds, even in folders that their owner may not write.
std::error_code remove_folder(const std::string& path);

}  // namespace slowdiff
