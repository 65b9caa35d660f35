#pragma once

#include <map>
#include <set>
#include <string>

#include "reports/model/environment.hpp"

namespace slowdiff {

// The packages installed beside the files that it is asked about, by their metadata folders.
class PythonPackages {
 public:
  // "package.pillow" for a file of PIL's; "" for one that no package installed.
  std::string key_of(const std::string& path);
  const Environment& versions() const { return versions_; }

 private:
  void read_folder(const std::string& folder);

  std::set<std::string> folders_;
  std::map<std::string, std::string> keys_;  // by the path of a top-level module
  Environment versions_;
};

}  // namespace slowdiff
