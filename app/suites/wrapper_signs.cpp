#include "app/suites/wrapper_signs.hpp"

#include <algorithm>
#include <filesystem>

#include "app/suites/harness.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view task_runners[] = {
    "make",     "gmake", "ninja", "cmake", "ctest", "meson",  "scons", "xmake", "bazel",
    "bazelisk", "just",  "task",  "mage",  "rake",  "invoke", "inv",   "doit",  "tox",
    "nox",      "hatch", "poe",   "pixi",  "mise",  "colcon", "npm",   "pnpm",  "yarn"};

// They run a program elsewhere, or inside themselves.
constexpr std::string_view remote_runners[] = {
    "docker", "podman",   "nerdctl", "kubectl", "ssh", "adb",   "srun", "valgrind",
    "qemu-",  "ld-linux", "ld.so",   "wine",    "sde", "box64", "drrun"};

// How scripts in Python, Perl, Ruby and JavaScript start a program.
constexpr std::string_view starting_calls[] = {"subprocess", "os.exec",   "spawn",        "popen",
                                               "system(",    "system \"", "child_process"};

// Scripts may call each other in a circle.
constexpr int deepest_script = 4;
// A long command line is one of data files.
constexpr std::ptrdiff_t most_words_tried = 32;

bool starts_programs(std::string_view code) {
  return std::ranges::any_of(starting_calls, [&](auto call) { return contains(code, call); });
}

bool is_interpreter(const std::string& name) {
  constexpr std::string_view starts[] = {"python", "pypy", "perl", "ruby", "node"};
  return std::ranges::any_of(starts, [&](auto start) { return name.starts_with(start); });
}

// Code that is given to an interpreter, as a word, a file or a module.
bool is_given_starting_code(const SuiteCommand& command) {
  return std::ranges::any_of(command.inner, [&](const std::string& word) {
    const fs::path folder = command.folder;
    return std::ranges::count(task_runners, word) > 0 || starts_programs(word) ||
           starts_programs(script_at(folder / word)) ||
           starts_programs(script_at(folder / (replaced(word, ".", "/") + ".py")));
  });
}

SuiteCommand running_words(const SuiteCommand& outer, Argv words) {
  return unwrapped({.words = std::move(words), .cwd = outer.folder, .env = outer.env});
}

// As in `flock lock ./bench` or `conda run pytest`.
std::optional<FoundHarness> harness_among_words(const SuiteCommand& command) {
  const Argv& words = command.inner;
  const auto end = words.begin() + std::min(std::ssize(words), most_words_tried);
  for (auto word = words.begin() + 1; word != end; ++word) {
    if (word->empty() || word->starts_with('-')) continue;
    SuiteCommand named = running_words(command, {word, words.end()});
    named.takes_arguments = false;
    if (const Harness* harness = harness_like(named)) return {{harness, std::move(named)}};
  }
  return std::nullopt;
}

bool may_start_harness(const SuiteCommand& command, int depth) {
  const std::string name = command.program_name();
  // As after `cd "$(dirname "$0")"`, only running it tells which program this is.
  const bool is_computed = (command.folder + command.inner[0]).find_first_of("$`") != name.npos;
  if (std::ranges::count(task_runners, name) > 0 || is_computed || harness_among_words(command)) {
    return true;
  }
  if (is_interpreter(name)) return is_given_starting_code(command);
  const std::vector<SuiteCommand> within = commands_in_script(command);
  if (within.empty()) return starts_programs(script_at(command.program_file));
  if (depth == deepest_script) return false;
  return std::ranges::any_of(within, [&](const SuiteCommand& one) {
    return harness_like(one) != nullptr || may_start_harness(one, depth + 1);
  });
}

bool has_loop(const std::string& word) {
  return contains(word, "done") && (contains(word, " do") || contains(word, "\ndo"));
}

}  // namespace

bool may_wrap_harness(const CasePlan& plan) {
  if (const auto found = find_harness(plan)) {
    const SuiteCommand& command = found->command;
    const Argv& words = std::get<CommandWorkload>(plan.workload).argv;
    if (!command.takes_arguments || command.words != command.inner) return true;
    if (std::ranges::any_of(words, has_loop)) return true;
  }
  const std::vector<SuiteCommand> commands = commands_in(plan);
  return std::ranges::any_of(commands, [](const SuiteCommand& command) {
    return (command.is_shell_script() || harness_like(command) == nullptr) &&
           may_start_harness(command, 0);
  });
}

std::optional<FoundHarness> harness_out_of_reach(const CasePlan& plan) {
  for (const SuiteCommand& command : commands_in(plan)) {
    const std::string name = command.program_name();
    const auto is_named = [&](std::string_view start) { return name.starts_with(start); };
    if (std::ranges::none_of(remote_runners, is_named)) continue;
    if (auto found = harness_among_words(command)) return found;
    // The program's file may exist only over there.
    const auto is_flag = [](const std::string& word) { return contains(word, "--benchmark_"); };
    if (std::ranges::any_of(command.inner, is_flag)) return {{harness_of({"gbench"}), command}};
  }
  return std::nullopt;
}

}  // namespace slowdiff
