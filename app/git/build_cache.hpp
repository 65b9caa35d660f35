#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "support/temporary_folder.hpp"

namespace slowdiff {

// The folder of one checkout, which no other run uses meanwhile. It is removed with this object,
// unless it is kept in the user's cache folder.
//
// A kept one holds its key, which is written last and removed first. So a folder that has none and
// is not locked was left by a killed run, and the next run removes it.
class BuildSlot {
 public:
  // Under $TMPDIR if `is_cached` is false, or there is no cache.
  static std::unique_ptr<BuildSlot> make_new(bool is_cached);
  // A kept one that `is_fit`, given its path; else null. Others with that key are removed.
  static std::unique_ptr<BuildSlot> find(const std::string& key,
                                         const std::function<bool(const std::string&)>& is_fit);

  BuildSlot() = default;
  BuildSlot(const BuildSlot&) = delete;
  BuildSlot& operator=(const BuildSlot&) = delete;
  ~BuildSlot();

  const std::string& path() const { return path_; }
  bool is_cached() const { return static_cast<bool>(lock_); }

  // Returns why it could not. Those that were used longest ago make room.
  std::string keep(const std::string& key, std::uint64_t bytes);
  void discard();

  // For files that say how it was built, and are no part of that.
  static std::string record_file(const std::string& slot, const char* name);
  std::string record_file(const char* name) const { return record_file(path_, name); }

 private:
  std::string path_;
  Descriptor lock_;
  std::unique_ptr<TemporaryFolder> temporary_;
};

// A folder of slowdiff's in the user's cache, which only they can read; "" if there is none.
std::string own_cache_folder(const char* name);

// Whether a Makefile or a search path could take it for something else.
bool is_troublesome_path(const std::string& path);

}  // namespace slowdiff
