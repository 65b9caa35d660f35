#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "scenarios/plan.hpp"

namespace slowdiff {

// The absolute folder that a scenario file's paths start from. A pipe's is the current one.
std::string folder_of(const std::string& scenario_path);
std::string current_folder();

// The start of `folder` that another checkout of its project has otherwise: its temporary folder,
// else the root of its repository, else all of it.
std::string checkout_around(const std::string& folder);

// Turns a scenario's paths into absolute ones, in a checkout under --git. Symbolic links are not
// followed: a virtual environment's interpreter is one, and knows its packages by its own path.
class Places {
 public:
  Places(std::string folder, std::optional<Relocation> relocation);

  // `typed` says that the path came from the command line, so the current folder is tried first.
  std::string working_folder(const std::string& path, bool typed) const;
  std::string file(const std::string& path, bool typed) const;
  // A bare name is left for PATH, and a path that `cwd` will resolve is left as it is.
  std::string program(const std::string& path, bool typed, const std::string& cwd) const;
  // An absolute path in the repository moves to the checkout only if it is there too, so that
  // untracked data can be named. Any other text is left alone.
  std::string argument(const std::string& word) const;

 private:
  bool in_repository(const std::string& path) const;
  std::string relocated(const std::string& path) const;
  std::optional<std::string> typed_path(const std::string& path, bool typed) const;

  std::string folder_, current_;
  // Where things run. It is `folder_`, unless that lies outside the repository under --git.
  std::string home_;
  std::optional<Relocation> relocation_;
};

}  // namespace slowdiff
