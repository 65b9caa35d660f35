#include "probes/process/started_program.hpp"

#include <algorithm>
#include <filesystem>

#include "support/descriptor.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

// Each ends in a null byte.
std::vector<std::string> texts_in(const std::string& path) {
  const std::string all = read_file(path).value_or("");
  if (all.empty()) return {};
  const auto parts = split(std::string_view(all).substr(0, all.size() - 1), '\0');
  return {parts.begin(), parts.end()};
}

// The kernel names a process after the file that was executed. For a script it also puts the
// interpreter, and perhaps one option, before the words.
void start_with_program(std::vector<std::string>& words, const std::string& folder) {
  constexpr std::size_t longest_name = 15;
  const std::string name(trim(read_file(folder + "/comm").value_or("")));
  const auto end = words.begin() + std::min<std::ptrdiff_t>(3, std::ssize(words));
  const auto program = std::find_if(words.begin(), end, [&](const std::string& word) {
    return file_name(word).substr(0, longest_name) == name;
  });
  std::error_code error;
  if (program != end) {
    words.erase(words.begin(), program);
  } else if (const fs::path file = fs::read_symlink(folder + "/exe", error); !error) {
    words[0] = file;
  }
}

}  // namespace

std::optional<StartedProgram> program_of(pid_t pid) {
  const std::string folder = "/proc/" + std::to_string(pid);
  std::error_code ignored;
  StartedProgram program{.words = texts_in(folder + "/cmdline"),
                         .cwd = fs::read_symlink(folder + "/cwd", ignored)};
  if (program.words.empty()) return std::nullopt;
  start_with_program(program.words, folder);
  for (const std::string& variable : texts_in(folder + "/environ")) {
    const std::size_t equals = variable.find('=');
    if (equals == std::string::npos || equals == 0) continue;
    program.variables.emplace(variable.substr(0, equals), variable.substr(equals + 1));
  }
  const fs::path input = fs::read_symlink(folder + "/fd/0", ignored);
  if (fs::is_regular_file(input, ignored)) program.input = input;
  return program;
}

}  // namespace slowdiff
