#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace slowdiff {

// Runs git in one folder, without the user's hooks. Output comes without its last newline.
struct Git {
  std::string folder;  // empty: ours
  std::map<std::string, std::string> env;
  std::vector<std::string> settings;  // each "name=value"
  std::string input;

  // Lets it read the objects in that folder too.
  void borrow_objects(const std::string& objects);
  // Of a file of git's own, such as "objects".
  std::string path_of(const char* name) const;
  // Throws InputError if git refuses.
  std::string run(std::vector<std::string> arguments) const;
  std::optional<std::string> attempt(std::vector<std::string> arguments,
                                     std::string* complaint = nullptr) const;
};

}  // namespace slowdiff
