#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "app/git/file_states.hpp"
#include "probes/syscalls/file_uses.hpp"

namespace slowdiff {

// Works out what a build depends on outside its own folder, from the uses that it makes of files.
// While all of that is as it was, building again would give the same.
class OutsideFiles {
 public:
  // What lies in one of `caches` is found by its content, so it changes no build.
  OutsideFiles(std::string own_folder, std::vector<std::string> caches);

  void note(const std::string& path, FileUse use);

  // Once the build has ended: what it read as it was then, and what it wrote as it is now.
  FileStates states() const;
  // Whether it may know its commit, and not only the files.
  bool has_asked_git() const { return has_asked_git_; }

 private:
  struct Uses {
    std::string first_state;
    bool was_read = false;  // as something that it had not written itself
    bool was_written = false, was_appended_to = false;
  };

  bool is_own(const std::string& path) const;
  bool is_ignored(const std::string& path) const;
  void note_outside(const std::string& path, FileUse use);

  std::string own_folder_;
  std::vector<std::string> caches_;
  std::unordered_map<std::string, Uses> uses_;
  bool has_asked_git_ = false;
};

// Those of ccache, sccache, Go, cargo, pip and uv.
std::vector<std::string> compiler_caches();

}  // namespace slowdiff
