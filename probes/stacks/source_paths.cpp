#include "probes/stacks/source_paths.hpp"

#include <unistd.h>

#include <filesystem>
#include <string_view>

#include "support/descriptor.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

bool exists(const std::string& path) {
  return access(path.c_str(), F_OK) == 0;
}

// "/a/" for "/a/b" and "/a/b/", and "" for "/".
std::string folder_above(const std::string& path) {
  return path.size() < 2 ? "" : path.substr(0, path.rfind('/', path.size() - 2) + 1);
}

std::optional<std::string> standard_library_of(const std::string& path) {
  for (const char* mark : {"/lib/python3.", "/lib64/python3."}) {
    const std::size_t start = path.rfind(mark);
    if (start == npos || site_folder_of(path)) continue;
    return path.substr(0, path.find('/', path.find('.', start)) + 1);
  }
  return std::nullopt;
}

// The checkout that holds `path`, or the one of which that is a submodule.
std::optional<std::string> project_of(const std::string& path) {
  const std::optional<std::string> own = checkout_of(path);
  const std::optional<std::string> outer = own ? checkout_of(*own) : std::nullopt;
  if (!outer) return own;
  const std::string folder = own->substr(outer->size(), own->size() - outer->size() - 1);
  const std::string modules = read_file(*outer + ".gitmodules").value_or("");
  const bool is_listed = std::ranges::any_of(split(modules, '\n'), [&](std::string_view line) {
    return trim(line).starts_with("path") && trim(line.substr(line.find('=') + 1)) == folder;
  });
  return is_listed ? project_of(*own) : own;
}

}  // namespace

std::optional<std::string> site_folder_of(const std::string& path) {
  for (const std::string_view mark : {"/site-packages/", "/dist-packages/"}) {
    const std::size_t start = path.rfind(mark);
    if (start != npos) return path.substr(0, start + mark.size());
  }
  return std::nullopt;
}

bool is_system_source(const std::string& path) {
  if (site_folder_of(path)) return false;
  // Containers keep their users' projects in /usr/src.
  const bool is_in_usr = path.starts_with("/usr/") && !path.starts_with("/usr/src/");
  return is_in_usr || path.starts_with("/rustc/") || contains(path, "/include/c++/") ||
         contains(path, "/lib/gcc/") || standard_library_of(path);
}

std::optional<std::string> checkout_of(const std::string& path) {
  for (std::string folder = folder_above(path); !folder.empty(); folder = folder_above(folder)) {
    if (exists(folder + ".git")) return folder;
  }
  return std::nullopt;
}

std::string source_of_bytecode(const std::string& path) {
  if (!path.ends_with(".pyc")) return path;
  const fs::path folder = fs::path(path).parent_path();
  const std::string name = fs::path(path).filename();
  const std::string source = "/" + name.substr(0, name.find('.')) + ".py";
  if (folder.filename() == "__pycache__") return folder.parent_path().string() + source;
  // Under PYTHONPYCACHEPREFIX, the source's whole path follows the prefix.
  const std::string mirrored = folder.string() + source;
  for (std::size_t at = 0; at != std::string::npos; at = mirrored.find('/', at + 1)) {
    if (access(mirrored.c_str() + at, F_OK) == 0) return mirrored.substr(at);
  }
  return path;
}

std::string path_from_root(const std::string& path, const std::string& build_folder) {
  std::optional<std::string> root = site_folder_of(path);
  if (!root) root = standard_library_of(path);
  if (!root) root = project_of(path);
  if (!root && build_folder.size() > 1 && path.starts_with(build_folder + "/")) {
    root = build_folder + "/";
  }
  if (root) return path.substr(root->size());
  constexpr std::string_view headers = "/include/";
  if (contains(path, headers)) return path.substr(path.rfind(headers) + headers.size());
  std::string folder = folder_above(path);
  while (!folder.empty() && exists(folder + "__init__.py")) folder = folder_above(folder);
  return path.substr(folder.size());
}

PlacedFrame frame_in_file(const std::string& file, const std::string& folder) {
  if (file.starts_with('<'))
    return {.place = {.file = file}, .is_users = !file.starts_with("<frozen")};
  const std::string path = (fs::path(folder) / file).lexically_normal();
  return {{.file = path_from_root(path)}, path, !is_system_source(path)};
}

}  // namespace slowdiff
