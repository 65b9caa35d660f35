#include "app/git/watched_build.hpp"

#include <cstdlib>

#include "probes/process/installation.hpp"
#include "support/strings.hpp"

namespace slowdiff {

ProcessSpec watched(ProcessSpec build, const std::string& links) {
  const auto users = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string(value != nullptr ? value : "");
  };
  const auto append = [&](const char* name, const char* separator, const std::string& word) {
    build.env[name] = join({users(name), word}, separator);
  };
  append("NVCC_APPEND_FLAGS", " ", "-lineinfo");
  // "#" keeps Clang quiet about it, and "^" puts a flag before the user's own.
  build.env["CCC_OVERRIDE_OPTIONS"] = replaced(
      "#^-gline-tables-only ^-grecord-command-line " + users("CCC_OVERRIDE_OPTIONS"), " #", " ");

  const std::string hooks = find_module("compiler_hooks").value_or("");
  if (hooks.empty() || contains(hooks, ":")) return build;
  build.env["SLOWDIFF_USERS_COMPILER_PATH"] = users("COMPILER_PATH");
  build.env["SLOWDIFF_LINKS"] = links;
  build.env["COMPILER_PATH"] = join({hooks, users("COMPILER_PATH")}, ":");
  // A compiler cache sees none of these flags, and must keep such objects apart from the user's.
  append("CCACHE_EXTRAFILES", ":", hooks + "/cc1");
  append("SCCACHE_C_CUSTOM_CACHE_BUSTER", " ", "slowdiff");
  return build;
}

}  // namespace slowdiff
