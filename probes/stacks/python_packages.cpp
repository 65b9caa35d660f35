#include "probes/stacks/python_packages.hpp"

#include <filesystem>

#include "probes/stacks/source_paths.hpp"
#include "support/descriptor.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

std::string module_of(std::string_view file) {
  return std::string(file.substr(0, file.find_first_of("/.,")));
}

}  // namespace

void PythonPackages::read_folder(const std::string& folder) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string stem = entry.path().stem(), extension = entry.path().extension();
    const std::vector<std::string_view> parts = split(stem, '-');
    if ((extension != ".dist-info" && extension != ".egg-info") || parts.size() < 2) continue;
    const std::string key = package_key(parts[0]);
    versions_.emplace(key, parts[1]);
    keys_[folder + std::string(parts[0])] = key;
    for (const char* list : {"top_level.txt", "RECORD"}) {
      const std::string files = read_file(entry.path() / list).value_or("");
      for (const std::string_view file : split_nonempty(files, '\n')) {
        keys_.emplace(folder + module_of(file), key);
      }
    }
  }
}

std::string PythonPackages::key_of(const std::string& path) {
  if (!path.starts_with('/') || is_system_source(path)) return "";
  const std::string folder = path.substr(0, path.size() - path_from_root(path).size());
  if (folders_.insert(folder).second) read_folder(folder);
  const auto key = keys_.find(folder + module_of(std::string_view(path).substr(folder.size())));
  return key == keys_.end() ? "" : key->second;
}

}  // namespace slowdiff
