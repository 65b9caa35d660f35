#include "app/cli/parse.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "support/error.hpp"

namespace slowdiff {
namespace {

void declare(CLI::App& parser, const OptionSpec& spec, Options& options) {
  const std::string name = spec.name == "-o" ? "-o,--output" : std::string(spec.name);
  if (const auto* flag = std::get_if<bool Options::*>(&spec.field)) {
    parser.add_flag_callback(name, [&options, flag] { options.** flag = true; });
    return;
  }
  const auto store = [&options, &spec](const CLI::results_t& values) {
    if (const auto* list = std::get_if<std::vector<std::string> Options::*>(&spec.field)) {
      options.** list = values;
    } else {
      options.*std::get<std::optional<std::string> Options::*>(spec.field) = values.back();
    }
    return true;
  };
  parser.add_option(name, store)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

[[noreturn]] void refuse_option(const Command& command, const std::string& word) {
  const std::string name = word.substr(0, word.find('='));
  const std::vector<std::string> known(command.options.begin(), command.options.end());
  throw InputError(fmt::format(
      "{} has no option {}; {}", command.name, name,
      closest_choice(name, known) != nullptr
          ? suggest(name, known)
          : fmt::format("{}see slowdiff {} --help",
                        command.takes_command ? "a command and its options go after \"--\"; " : "",
                        command.name)));
}

}  // namespace

Options parse_options(const Command& command, std::vector<std::string> words) {
  Options options;
  std::vector<std::string> after_dashes;
  if (const auto dashes = std::find(words.begin(), words.end(), "--"); dashes != words.end()) {
    after_dashes.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
    if (command.takes_command) options.command = std::exchange(after_dashes, {});
  }
  if (options.command && options.command->empty()) {
    throw InputError("a command must follow \"--\", as in: -- gzip -k file");
  }

  CLI::App parser;
  parser.set_help_flag();
  parser.allow_extras();
  for (const std::string_view name : command.options) declare(parser, option_named(name), options);
  try {
    std::reverse(words.begin(), words.end());
    parser.parse(words);
  } catch (const CLI::ArgumentMismatch& error) {
    const std::string message = error.what();
    throw InputError(fmt::format("{} needs a value; see slowdiff {} --help",
                                 message.substr(0, message.find(':')), command.name));
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}; see slowdiff {} --help", error.what(), command.name));
  }

  options.operands = parser.remaining();
  for (const std::string& word : options.operands) {
    if (word.size() > 1 && word.starts_with('-')) refuse_option(command, word);
  }
  options.operands.insert(options.operands.end(), after_dashes.begin(), after_dashes.end());
  return options;
}

}  // namespace slowdiff
