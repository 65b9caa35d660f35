// `cargo bench` builds a program for each target, and is made to leave them with us. Each may be of
// another harness.

#include <algorithm>
#include <cctype>
#include <set>

#include "app/suites/captured_programs.hpp"
#include "app/suites/program_words.hpp"
#include "app/suites/rust_programs.hpp"
#include "app/suites/shell_line.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

// Past the toolchain and cargo's own options.
Argv::const_iterator subcommand_in(const Argv& words) {
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    const bool is_value =
        word[-1] == "--config" || word[-1] == "--color" || word[-1] == "-C" || word[-1] == "-Z";
    if (!is_value && !word->starts_with('-') && !word->starts_with('+')) return word;
  }
  return words.end();
}

bool is_bench_program(const SuiteCommand& command) {
  return command.program_name() != "cargo" && (is_criterion(command) || is_libtest(command));
}

bool resembles_cargo(const SuiteCommand& command) {
  const Argv& words = command.inner;
  const bool is_cargo = command.program_name() == "cargo";
  // Before these, --test and --bench name targets.
  const Argv passed(is_cargo ? std::ranges::find(words, "--") : words.begin(), words.end());
  const auto passes = [&](const char* word) { return std::ranges::count(passed, word) > 0; };
  if (passes("--test") || passes("--list") || option_value(words, {"--no-run", "--help", "-h"}))
    return false;
  if (!is_cargo) return passes("--bench") && is_bench_program(command);
  const auto subcommand = subcommand_in(words);
  return subcommand != words.end() &&
         (*subcommand == "bench" || (*subcommand == "test" && passes("--bench")));
}

// What cargo would start for each program, which it tells when it only builds. The program's path
// comes after the words of the user's runner, if there is one.
std::vector<Argv> planned_commands(const SuiteCommand& command) {
  auto [words, arguments] = ProgramWords(command);
  // A script that passes them on after its own "--" cannot be given an option for cargo.
  if (std::ranges::count(command.inner, "--") > std::ranges::count(arguments, "--")) {
    words = {command.inner[0]};
    arguments.assign(command.inner.begin() + 1, command.inner.end());
  }
  arguments.erase(std::ranges::find(arguments, "--"), arguments.end());
  arguments = without_switches(without_options(arguments, {"--message-format", "--color"}),
                               {"-q", "--quiet"});
  arguments.insert(arguments.end(), {"--no-run", "--verbose", "--color=never"});
  ProcessSpec building = command.running(words, arguments);
  building.streams = Streams::keep_both;

  static constexpr std::string_view mark = "Executable `";
  const Said said = CapturedPrograms::build(
      building, [](std::string_view line) { return trim(line).starts_with(mark); });
  std::vector<Argv> commands;
  for (std::string_view line : split_nonempty(said.output, '\n')) {
    line = trim(line).substr(mark.size());
    const auto no_variable = [](const std::string&) { return std::optional<std::string>(); };
    for (SimpleCommand& simple : simple_commands(line.substr(0, line.rfind('`')), "", no_variable))
      commands.push_back(std::move(simple.words));
  }
  return commands;
}

// Cargo has a runner for each machine that it builds for: its own, and any that names a folder on
// the way to a program.
std::set<std::string> runner_variables(const SuiteCommand& command,
                                       const std::vector<Argv>& planned) {
  Argv targets{option_value(command.inner, {"--target"}).value_or("")};
  Argv version(command.inner.begin(), subcommand_in(command.inner));
  std::erase_if(version, [](const std::string& word) { return word == "-q" || word == "--quiet"; });
  const Said said = ask(command.running(version, {"-vV"}), command.timeout_seconds);
  for (const std::string_view line : split(said.output, '\n')) {
    if (line.starts_with("host: ")) targets.emplace_back(line.substr(line.find(' ') + 1));
  }
  for (const Argv& words : planned) {
    for (const std::string& word : words) {
      // .../TARGET/PROFILE/deps/PROGRAM
      const auto parts = split(word, '/');
      if (parts.size() > 4 && contains(parts.end()[-4], "-")) targets.emplace_back(parts.end()[-4]);
    }
  }
  std::erase(targets, "");
  std::set<std::string> variables;
  for (std::string& target : targets) {
    std::ranges::transform(target, target.begin(), [](unsigned char letter) {
      return static_cast<char>(std::isalnum(letter) != 0 ? std::toupper(letter) : '_');
    });
    variables.insert("CARGO_TARGET_" + target + "_RUNNER");
  }
  return variables;
}

Argv runner_of(const SuiteCommand& program, const std::vector<Argv>& planned) {
  for (const Argv& words : planned) {
    const auto path = std::ranges::find(words, program.program_name(), file_name);
    if (path != words.end()) return {words.begin(), path};
  }
  return {};
}

void add_benchmarks(const RustProgram& program, Listing& listing) {
  if (is_criterion(program.command)) return add_criterion_benchmarks(program, listing);
  if (is_libtest(program.command)) return add_libtest_benchmarks(program, listing);
  add_whole_program(program, listing);
}

Listing list_cargo(const SuiteCommand& command) {
  Listing listing;
  if (is_bench_program(command)) {
    add_benchmarks({command}, listing);
    return listing;
  }
  const auto captured = std::make_shared<CapturedPrograms>();
  const std::vector<Argv> planned = planned_commands(command);
  Argv capturing{"env"};
  for (const std::string& variable : runner_variables(command, planned))
    capturing.push_back(variable + "=" + captured->runner());
  const Said said = CapturedPrograms::build(command.running(capturing, command.words));
  if (said.failure) throw CaseEnded(*said.failure);

  std::vector<CapturedPrograms::Program> programs = captured->programs(command, said);
  for (auto& [program, next_output] : programs) {
    const Argv own_runner = runner_of(program, planned);
    program.wrapper.insert(program.wrapper.end(), own_runner.begin(), own_runner.end());
    add_benchmarks({program, captured}, listing);
  }
  if (programs.empty()) {
    listing.benchmarks.push_back(
        unlisted("cargo bench", "",
                 {.reason = "cargo handed slowdiff no program; choose a target that has "
                            "benchmarks, and set a runner in .cargo/config.toml, not with --config",
                  .stderr_tail = said.error_tail}));
  }
  return listing;
}

}  // namespace

extern const Harness criterion_harness{"criterion", "cargo bench", resembles_cargo, list_cargo};

}  // namespace slowdiff
