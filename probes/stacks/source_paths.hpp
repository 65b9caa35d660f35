#pragma once

#include <optional>
#include <string>

#include "reports/model/places.hpp"

namespace slowdiff {

// The folder that a Python package was installed into, with its last slash, if `path` is in one.
std::optional<std::string> site_folder_of(const std::string& path);

// Whether it belongs to a compiler, the system or Python's standard library.
bool is_system_source(const std::string& path);

// The path from the root of its installation, repository or package; else from `build_folder`,
// if it lies there; else as it is included; else its name.
std::string path_from_root(const std::string& path, const std::string& build_folder = "");

// mod.py for a compiled copy such as __pycache__/mod.cpython-311.pyc, which Python opens in its
// place. Any other path is returned as it is.
std::string source_of_bytecode(const std::string& path);

// The nearest folder above that is a git checkout, with its last slash.
std::optional<std::string> checkout_of(const std::string& path);

// A frame in a file as a program that runs in `folder` names it, which may be "<stmt>".
PlacedFrame frame_in_file(const std::string& file, const std::string& folder);

}  // namespace slowdiff
