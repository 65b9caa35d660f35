#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace slowdiff {

// A program and its arguments in a shell script, without assignments and redirections.
struct SimpleCommand {
  std::vector<std::string> words;
  std::string folder;  // after the `cd`s before it
  // False if a word is known only to the running shell, as with $(nproc). It is left as written.
  bool is_literal = true;
  bool passes_arguments = false;  // it has "$@"
  // The script with "$@" in place of these words, and without what takes their output away.
  std::function<std::string()> script_around;
};

using VariableLookup = std::function<std::optional<std::string>(const std::string& name)>;

// Runs none of them. `script` must outlive the result.
std::vector<SimpleCommand> simple_commands(std::string_view script, const std::string& folder,
                                           const VariableLookup& variable);

}  // namespace slowdiff
