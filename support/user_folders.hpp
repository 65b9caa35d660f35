#pragma once

#include <cstdlib>
#include <string>

namespace slowdiff {

// An empty variable counts as unset.
inline std::string variable_or(const char* name, const std::string& otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

// By the XDG specification; "" for a user who has no home.
inline std::string cache_home() {
  const std::string chosen = variable_or("XDG_CACHE_HOME", ""), home = variable_or("HOME", "");
  if (chosen.starts_with('/')) return chosen;
  return home.starts_with('/') ? home + "/.cache" : "";
}

}  // namespace slowdiff
