#include <fmt/core.h>

#include "app/cli/command.hpp"
#include "app/cli/manual/manual.hpp"
#include "scenarios/plan.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

bool takes_path(const OptionSpec& option) {
  return option.value_name == "FILE" || option.value_name == "DIR";
}

// The words to offer as operands, beside files.
std::string operand_words(const Command& command) {
  for (const std::string_view form : command.forms) {
    if (contains(form, "SCENARIO")) return join(builtin_names(), " ");
  }
  return "";
}

// For use inside single quotes, in zsh and fish alike. `special` letters get a backslash.
std::string escaped(std::string_view text, std::string_view special = "") {
  std::string result(text);
  for (const char letter : special)
    result = replaced(result, {&letter, 1}, std::string{'\\', letter});
  return replaced(result, "'", "'\\''");
}

std::string bash_value_cases(const Command& command) {
  std::string text;
  for (const std::string_view name : command.options) {
    const OptionSpec& option = option_named(name);
    if (option.value_name.empty()) continue;
    text += fmt::format("    '{} {}') words='{}' files={} ;;\n", command.name, name, option.choices,
                        takes_path(option) ? "yes" : "");
  }
  return text;
}

std::string zsh_arguments(const Command& command) {
  std::string text = fmt::format("  {})\n    _arguments \\\n", command.name);
  for (const std::string_view name : command.options) {
    const OptionSpec& option = option_named(name);
    const bool repeats = std::holds_alternative<std::vector<std::string> Options::*>(option.field);
    text += fmt::format("      '{}{}[{}]", repeats ? "*" : "", name, escaped(option.help, "[]:"));
    if (!option.value_name.empty()) {
      text += fmt::format(":{}:{}", option.value_name,
                          takes_path(option)       ? "_files"
                          : option.choices.empty() ? " "
                                                   : fmt::format("({})", option.choices));
    }
    text += "' \\\n";
  }
  return text + fmt::format(
                    "      '--help[show usage]' '*:operand:{{_files; compadd -- {}}}'\n"
                    "    ;;\n",
                    operand_words(command));
}

}  // namespace

std::string bash_completion() {
  std::string names, values, options, operands;
  for (const Command& command : commands()) {
    const std::vector<std::string> own(command.options.begin(), command.options.end());
    names += fmt::format("{} ", command.name);
    values += bash_value_cases(command);
    options += fmt::format("    {}) options='{} --help' words='{}' ;;\n", command.name,
                           join(own, " "), operand_words(command));
  }
  return fmt::format(R"(_slowdiff() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} words= options= files=yes
  case ${{COMP_WORDS[1]}} in
{}  esac
  [[ $current == -* ]] && words=$options files=
  case "${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD - 1]}}" in
{}  esac
  ((COMP_CWORD == 1)) && words='{}--help --version' files=
  [[ " ${{COMP_WORDS[*]:0:COMP_CWORD}} " == *' -- '* ]] && words= files=yes
  mapfile -t COMPREPLY < <(
    compgen -W "$words" -- "$current"
    [[ $files ]] && compgen -f -- "$current"
    [[ ${{COMP_WORDS[COMP_CWORD - 1]}} == -- ]] && compgen -c -- "$current"
  )
}}
complete -o filenames -F _slowdiff slowdiff
)",
                     options, values, names);
}

std::string zsh_completion() {
  std::string summaries, cases;
  for (const Command& command : commands()) {
    summaries += fmt::format("  '{}:{}'\n", command.name, escaped(command.summary));
    cases += zsh_arguments(command);
  }
  return fmt::format(R"(#compdef slowdiff
local -a summaries=(
{})
if (( CURRENT == 2 )); then
  _describe command summaries
  return
fi
local -i dashes=${{words[(i)--]}}
if (( dashes < CURRENT )); then
  shift $dashes words
  (( CURRENT -= dashes ))
  _normal
  return
fi
shift words
(( CURRENT-- ))
case $words[1] in
{}esac
)",
                     summaries, cases);
}

std::string fish_completion() {
  std::string text;
  for (const Command& command : commands()) {
    text += fmt::format("complete -c slowdiff -n __fish_use_subcommand -f -a {} -d '{}'\n",
                        command.name, escaped(command.summary));
    const std::string start =
        fmt::format("complete -c slowdiff -n '__fish_seen_subcommand_from {}'", command.name);
    if (const std::string words = operand_words(command); !words.empty()) {
      text += fmt::format("{} -a '{}'\n", start, words);
    }
    for (const std::string_view name : command.options) {
      const OptionSpec& option = option_named(name);
      const bool is_long = name.starts_with("--");
      text += fmt::format("{} -{} {} -d '{}'", start, is_long ? 'l' : 's',
                          name.substr(is_long ? 2 : 1), escaped(option.help));
      if (!option.value_name.empty()) text += takes_path(option) ? " -r" : " -x";
      text += option.choices.empty() ? "\n" : fmt::format(" -a '{}'\n", option.choices);
    }
  }
  return text;
}

}  // namespace slowdiff
