#pragma once

#include <unistd.h>

#include <string>
#include <vector>

#include "support/descriptor.hpp"

namespace slowdiff {

// The environment of a program that a worker starts: ours, with some changes.
class Variables {
 public:
  // `changes` are NAME=VALUE.
  Variables(const std::string& cwd, const std::vector<std::string>& changes) {
    for (char** variable = environ; *variable != nullptr; ++variable) {
      entries.emplace_back(*variable);
    }
    set("PWD", cwd);
    for (const std::string& change : changes) {
      const std::size_t sign = change.find('=');
      set(change.substr(0, sign), change.substr(sign + 1));
    }
  }

  // Null if it is not set.
  const char* find(const std::string& name) const {
    for (const std::string& entry : entries) {
      if (entry.starts_with(name + "=")) return entry.c_str() + name.size() + 1;
    }
    return nullptr;
  }

  void set(const std::string& name, const std::string& value) {
    std::erase_if(entries, [&](const std::string& entry) { return entry.starts_with(name + "="); });
    entries.push_back(name + "=" + value);
  }

  void append(const std::string& name, const std::string& text) {
    const char* value = find(name);
    set(name, (value != nullptr ? value : "") + text);
  }

  void put_first_in_list(const std::string& name, const std::string& path) {
    const char* rest = find(name);
    set(name, rest != nullptr && *rest != 0 ? path + ":" + rest : path);
  }

  // The requests "set", "append" and "prepend".
  void obey(const std::vector<std::string>& request) {
    if (request[0] == "set") set(request.at(1), request.at(2));
    if (request[0] == "append") append(request.at(1), request.at(2));
    if (request[0] == "prepend") put_first_in_list(request.at(1), request.at(2));
  }

  std::vector<std::string> entries;
};

// A path by which our children can open it, though launchers close the descriptors that they
// inherit. It has no space or colon to confuse a list of paths.
inline std::string path_for_children(const Descriptor& file) {
  return "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(file.get());
}

// For exec. They point into `words`.
inline std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace slowdiff
