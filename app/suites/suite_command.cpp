#include "app/suites/suite_command.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "app/suites/shell_line.hpp"
#include "support/descriptor.hpp"
#include "support/find_program.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t longest_script = 1 << 16;

struct Wrapper {
  std::string_view name;
  std::string_view valued_options;  // between spaces: those that take the next word
  int operands = 0;                 // before the program
  bool only_places = false;
};

constexpr Wrapper wrappers[] = {
    {"env", "-C --chdir -u --unset"},
    {"time", "-f -o"},
    {"timeout", "-k -s", 1},
    {"stdbuf", "-i -o -e"},
    {"nohup"},
    {"taskset", "", 1, true},
    {"nice", "-n", 0, true},
    {"ionice", "-c -n", 0, true},
    {"chrt", "", 1, true},
    {"numactl", "-C -N -m -i -p", 0, true},
    {"setarch", "", 0, true},
    {"uv", "--with --python -p --project --directory --group --extra", 1},
    {"poetry", "", 1},
    {"pdm", "", 1},
    {"pipenv", "", 1},
};

// The word after the wrapper that starts at `at`, with its options.
std::size_t end_of(const Wrapper& wrapper, const Argv& words, std::size_t at) {
  const auto valued = split(wrapper.valued_options, ' ');
  // Its one operand, an architecture, may be left out.
  const bool names_machine =
      wrapper.name == "setarch" && at + 1 < words.size() && !words[at + 1].starts_with('-');
  int operands = names_machine ? 1 : wrapper.operands;
  for (++at; at < words.size(); ++at) {
    if (words[at].starts_with('-')) {
      at += std::ranges::count(valued, words[at]);
    } else if (!(wrapper.name == "env" && contains(words[at], "=")) && operands-- == 0) {
      break;
    }
  }
  return std::min(at, words.size());
}

// Moves the known wrappers from the front of `words` to `wrapper`, and finds the program.
void unwrap(SuiteCommand& command, std::string& folder) {
  Argv& words = command.words;
  while (!words.empty()) {
    const auto* known = std::ranges::find(wrappers, file_name(words[0]), &Wrapper::name);
    const std::size_t end = known == std::end(wrappers) ? words.size() : end_of(*known, words, 0);
    if (end == words.size()) break;
    const Argv own(words.begin(), words.begin() + static_cast<std::ptrdiff_t>(end));
    words.erase(words.begin(), words.begin() + static_cast<std::ptrdiff_t>(end));
    command.wrapper.insert(command.wrapper.end(), own.begin(), own.end());
    if (known->only_places)
      command.placement.insert(command.placement.end(), own.begin(), own.end());
    if (known->name != "env") continue;
    if (const auto moved = option_value(own, {"-C", "--chdir"})) folder = fs::path(folder) / *moved;
  }
  command.inner = words;
  command.folder = folder;
  const auto path = command.variable("PATH");
  const auto file = find_program(words.at(0), folder, path ? path->c_str() : nullptr);
  command.program_file = file ? fs::path(folder) / *file : "";
}

std::vector<SimpleCommand> read_script(std::string_view script, const SuiteCommand& outer,
                                       const std::string& folder) {
  return simple_commands(script, folder,
                         [&](const std::string& name) { return outer.variable(name); });
}

bool is_shell(const std::string& program) {
  const std::string name = file_name(program);
  return name == "sh" || name == "bash" || name == "dash" || name == "zsh";
}

std::optional<std::string> shell_script_at(const std::string& path) {
  const std::string text = script_at(path);
  const std::string_view first_line = std::string_view(text).substr(0, text.find('\n'));
  const bool is_other = first_line.starts_with("#!") && !contains(first_line, "sh");
  return is_other || text.empty() ? std::nullopt : std::optional(text);
}

// "$(dirname "$0")/bench" and the like most often lead to the script's own folder.
void guess_program(std::string& program, const std::string& script_path) {
  const std::size_t unknown = program.find_last_of("$)}`");
  if (unknown == std::string::npos) return;
  const std::string beside = fs::path(script_path).parent_path().string() +
                             program.substr(std::min(program.find('/', unknown), program.size()));
  std::error_code ignored;
  if (fs::is_regular_file(beside, ignored)) program = beside;
}

// What follows a shell's options: its script's file, or with -c its code.
Argv::const_iterator shell_operand(const Argv& words) {
  auto word = words.begin() + 1;
  while (word != words.end() &&
         (word->starts_with('-') || (word[-1].starts_with('-') && word[-1].ends_with('o')))) {
    ++word;
  }
  return word;
}

// The script runs as it is, so arguments reach a program in it only through "$@".
void add_script_file(const SuiteCommand& outer, const std::string& folder,
                     std::vector<SuiteCommand>& found) {
  const std::string& path = outer.program_file;
  const std::string script = shell_script_at(path).value_or("");
  for (SimpleCommand& simple : read_script(script, outer, folder)) {
    guess_program(simple.words[0], path);
    SuiteCommand within = outer;
    within.words = simple.words;
    unwrap(within, simple.folder);
    SuiteCommand& command = found.emplace_back(outer);
    command.inner = within.inner;
    command.program_file = within.program_file;
    command.folder = within.folder;
    command.takes_arguments &= simple.passes_arguments;
    if (!simple.passes_arguments) continue;
    command.inner.insert(command.inner.end(), outer.words.begin() + 1, outer.words.end());
  }
}

void add_commands(SuiteCommand command, std::string folder, std::vector<SuiteCommand>& found) {
  unwrap(command, folder);
  const Argv& words = command.words;
  if (is_shell(words[0]) && words.size() == 3 && words[1].starts_with('-') &&
      words[1].ends_with('c')) {
    for (const SimpleCommand& simple : read_script(words[2], command, folder)) {
      SuiteCommand within = command;
      within.wrapper.insert(within.wrapper.end(),
                            {words[0], words[1], simple.script_around(), "sh"});
      within.words = simple.words;
      within.takes_arguments &= simple.is_literal;
      add_commands(std::move(within), simple.folder, found);
    }
    return;
  }
  if (is_shell(words[0]) && shell_operand(words) != words.end()) {
    command.program_file = fs::path(folder) / *shell_operand(words);
  }
  add_script_file(command, folder, found);
  found.push_back(std::move(command));
}

}  // namespace

std::string SuiteCommand::program_name() const {
  return file_name(inner[0]);
}

std::optional<std::string> SuiteCommand::variable(const std::string& name) const {
  if (env.contains(name)) return env.at(name);
  const char* value = std::getenv(name.c_str());
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

bool SuiteCommand::is_shell_script() const {
  return shell_script_at(program_file).has_value();
}

ProcessSpec SuiteCommand::running(const Argv& program, const Argv& more) const {
  ProcessSpec process{.argv = wrapper, .cwd = cwd, .env = env};
  for (const Argv* part : {&program, &more}) {
    process.argv.insert(process.argv.end(), part->begin(), part->end());
  }
  if (stop) stop->prepare(process);
  return process;
}

bool SuiteCommand::holds(std::initializer_list<std::string_view> markers) const {
  return file_holds(program_file, markers);
}

std::vector<SuiteCommand> commands_in(const CasePlan& plan) {
  std::vector<SuiteCommand> found;
  add_commands({.words = std::get<CommandWorkload>(plan.workload).argv,
                .cwd = plan.cwd,
                .env = plan.env,
                .timeout_seconds = timeout_of(plan)},
               plan.cwd, found);
  return found;
}

std::vector<SuiteCommand> commands_in_script(const SuiteCommand& command) {
  const Argv& words = command.inner;
  std::string path = command.program_file, script;
  if (const auto operand = shell_operand(words); is_shell(words[0]) && operand != words.end()) {
    path = fs::path(command.folder) / *operand;
    if (operand[-1].starts_with('-') && operand[-1].ends_with('c')) script = *operand;
  }
  if (script.empty()) script = shell_script_at(path).value_or("");
  std::vector<SuiteCommand> found;
  for (SimpleCommand& simple : read_script(script, command, command.folder)) {
    guess_program(simple.words[0], path);
    found.push_back(unwrapped({.words = simple.words, .cwd = simple.folder, .env = command.env}));
  }
  return found;
}

std::string script_at(const std::string& path) {
  std::error_code error;
  if (!fs::is_regular_file(path, error) || fs::file_size(path, error) > longest_script) return {};
  std::string text = read_file(path).value_or("");
  return text.find('\0') == std::string::npos ? text : "";
}

SuiteCommand unwrapped(SuiteCommand command) {
  std::string folder = command.cwd;
  unwrap(command, folder);
  return command;
}

std::optional<std::string> option_value(const Argv& words, OptionNames names) {
  std::optional<std::string> value;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::size_t equals = words[at].find('=');
    if (std::ranges::count(names, words[at].substr(0, equals)) == 0) continue;
    value = equals != std::string::npos ? words[at].substr(equals + 1)
            : at + 1 < words.size()     ? words[++at]
                                        : "";
  }
  return value;
}

Argv without_options(const Argv& words, OptionNames names) {
  Argv kept;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::size_t equals = words[at].find('=');
    if (std::ranges::count(names, words[at].substr(0, equals)) == 0) {
      kept.push_back(words[at]);
    } else if (equals == std::string::npos) {
      ++at;
    }
  }
  return kept;
}

}  // namespace slowdiff
