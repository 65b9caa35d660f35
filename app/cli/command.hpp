#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "app/cli/options.hpp"
#include "reports/compare/gate.hpp"

namespace slowdiff {

struct Example {
  std::string_view purpose, command_line;
};

// All that parsing and help know of a command. It throws InputError for bad usage or input.
struct Command {
  std::string_view name;
  std::string_view summary;
  std::vector<std::string_view> forms;  // each follows "slowdiff NAME "
  std::vector<std::string_view> options;
  std::vector<Example> examples;
  bool takes_command = false;  // after "--"; otherwise what follows it is operands
  ExitCode (*run)(const Options&) = nullptr;
};

const std::vector<Command>& commands();

Command run_command();
Command diff_command();
Command ab_command();
Command bisect_command();
Command trace_command();
Command show_command();
Command history_command();
Command merge_command();
Command list_command();
Command doctor_command();
Command generate_command();

}  // namespace slowdiff
