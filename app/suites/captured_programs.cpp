#include "app/suites/captured_programs.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstring>

#include "support/descriptor.hpp"
#include "support/output_file.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr std::string_view capture_mark = "slowdiff keeps ";

// The copy keeps its name, and every copy's folder has a path of one length.
constexpr std::string_view runner_script = R"sh(#!/bin/sh
set -e
kept=$(mktemp -d "${0%/*}/XXXXXX")
cp "$1" "$kept/"
printf '%s\0' "$PWD" "$@" >"$kept/.words"
env -0 >"$kept/.variables"
echo "slowdiff keeps ${kept##*/}"
)sh";

SuiteCommand command_kept_in(const std::string& folder, const SuiteCommand& tool) {
  const std::string text = read_file(folder + "/.words").value_or("");
  const auto words = split(text, '\0');
  if (words.size() < 3) throw CaseEnded{.reason = "a built program could not be kept in " + folder};
  SuiteCommand command{.wrapper = tool.placement,
                       .words = {words.begin() + 1, words.end() - 1},
                       .cwd = std::string(words[0]),
                       .timeout_seconds = tool.timeout_seconds,
                       .stop = tool.stop};
  command.program_file = command.words[0] = folder + "/" + file_name(command.words[0]);
  command.inner = command.words;
  const std::string variables = read_file(folder + "/.variables").value_or("");
  for (const std::string_view variable : split_nonempty(variables, '\0')) {
    const std::size_t equals = variable.find('=');
    command.env.emplace(variable.substr(0, equals), variable.substr(equals + 1));
  }
  // A process starts with our variables, some of which the command may have removed.
  Argv removing{"env"};
  for (char** ours = environ; *ours != nullptr; ++ours) {
    const std::string name(*ours, std::strcspn(*ours, "="));
    // The runner's shell drops those whose names it cannot hold.
    const bool is_plain = !name.empty() && std::ranges::all_of(name, [](unsigned char letter) {
      return std::isalnum(letter) != 0 || letter == '_';
    });
    if (is_plain && !command.env.contains(name)) removing.insert(removing.end(), {"-u", name});
  }
  if (removing.size() > 1)
    command.wrapper.insert(command.wrapper.begin(), removing.begin(), removing.end());
  return command;
}

}  // namespace

CapturedPrograms::CapturedPrograms() {
  replace_file(runner(), runner_script);
  chmod(runner().c_str(), S_IRWXU);
}

Said CapturedPrograms::build(const ProcessSpec& tool, const LineFilter& keeps) {
  constexpr double timeout_seconds = 24 * 3600;
  return ask(tool, timeout_seconds, keeps);
}

std::vector<CapturedPrograms::Program> CapturedPrograms::programs(const SuiteCommand& tool,
                                                                  const Said& said) const {
  std::vector<Program> found;
  const auto lines = split(said.output, '\n');
  for (std::size_t at = 0; at + 1 < lines.size(); ++at) {
    if (!lines[at].starts_with(capture_mark)) continue;
    const std::string folder =
        folder_.path() + "/" + std::string(lines[at].substr(capture_mark.size()));
    found.push_back({command_kept_in(folder, tool), std::string(lines[at + 1])});
  }
  return found;
}

}  // namespace slowdiff
