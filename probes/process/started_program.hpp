#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace slowdiff {

// What it takes to start a running program again.
struct StartedProgram {
  std::vector<std::string> words;  // a script's start with its own path, not its interpreter's
  std::string cwd;
  std::map<std::string, std::string> variables;  // all of them
  std::string input;                             // the file on its standard input, if that is one

  bool operator==(const StartedProgram&) const = default;
};

using ProgramFilter = std::function<bool(const StartedProgram&)>;

// Absent if the process is gone.
std::optional<StartedProgram> program_of(pid_t pid);

}  // namespace slowdiff
