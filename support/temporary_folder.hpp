#pragma once

#include <string>
#include <string_view>

namespace slowdiff {

// A new folder under $TMPDIR, removed with this object.
class TemporaryFolder {
 public:
  // `purpose` completes "cannot ..." in the InputError, as "make a worktree" does.
  explicit TemporaryFolder(std::string_view purpose, std::string_view prefix = "slowdiff-");
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  // Absolute, and through no link.
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace slowdiff
