#include "app/cli/help.hpp"

#include <fmt/core.h>

#include "support/text.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t help_width = 80;

std::string entry(const std::string& term, std::string_view meaning, std::size_t term_width) {
  std::string text;
  for (const std::string& line : wrap(meaning, help_width - term_width - 3)) {
    text += fmt::format("  {:{}} {}\n", text.empty() ? term : "", term_width, line);
  }
  return text;
}

std::string example_text(const Example& example) {
  return fmt::format("  # {}\n  {}\n", example.purpose, example.command_line);
}

}  // namespace

std::string general_help() {
  std::string text =
      "slowdiff: did it get slower, and why?\n\n"
      "Usage: slowdiff COMMAND [OPTION...]\n\nCommands:\n";
  for (const Command& command : commands()) {
    text += entry(std::string(command.name), command.summary, 9);
  }
  text += "\nExamples:\n";
  for (const Command& command : {ab_command(), run_command(), diff_command()}) {
    text += example_text(command.examples.front());
  }
  return text + "\nExit codes: " + exit_codes_help + "\n\nslowdiff COMMAND --help tells more.\n";
}

std::string help_for(const Command& command) {
  std::string text = fmt::format("slowdiff {}: {}\n\nUsage:\n", command.name, command.summary);
  for (const std::string_view form : command.forms) {
    text += fmt::format("  slowdiff {} {}\n", command.name, form);
  }
  text += "\nOptions:\n";
  for (const std::string_view name : command.options) {
    const OptionSpec& option = option_named(name);
    text += entry(fmt::format("{} {}", option.name, option.value_name), option.help, 21);
  }
  text += "\nExamples:\n";
  for (const Example& example : command.examples) text += example_text(example);
  return text;
}

}  // namespace slowdiff
