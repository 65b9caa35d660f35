#pragma once

#include <cctype>
#include <map>
#include <string>
#include <string_view>

namespace slowdiff {

// Facts that affect speed, by dotted key: "cpu.model", "library.libopenblas", "env.LANG".
using Environment = std::map<std::string, std::string>;

// Keys such as "run.load_average" differ between any two runs, so diffs do not list them.
inline bool describes_one_run(std::string_view key) {
  return key.starts_with("run.");
}

// "package.typing-extensions" for "Typing_Extensions".
inline std::string package_key(std::string_view name) {
  std::string key = "package.";
  for (const char letter : name) {
    key += letter == '_' ? '-' : static_cast<char>(std::tolower(letter & 0xff));
  }
  return key;
}

}  // namespace slowdiff
