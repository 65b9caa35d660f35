// `go test` builds a program for each package, and is made to leave them with us.

#include <algorithm>
#include <cstdlib>

#include "app/suites/captured_programs.hpp"
#include "app/suites/go_program.hpp"
#include "app/suites/go_syntax.hpp"
#include "app/suites/program_words.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

bool is_test_program(const SuiteCommand& command) {
  return command.holds({"test.benchtime"}) && command.program_name() != "go";
}

bool names_benchmarks(const Argv& flags) {
  return option_value(flags, {"-bench", "--bench", "-test.bench", "--test.bench"}).has_value();
}

// As far as can be told without asking Go.
bool goflags_name_benchmarks(const SuiteCommand& command) {
  const char* inherited = std::getenv("GOFLAGS");
  Argv settings = command.wrapper;
  std::erase_if(settings, [](const std::string& word) { return !contains(word, "GOFLAGS="); });
  settings.emplace_back(inherited != nullptr ? inherited : "");
  if (command.env.contains("GOFLAGS")) settings.back() = command.env.at("GOFLAGS");
  return contains(join(settings, " "), "bench=");
}

bool resembles_go(const SuiteCommand& command) {
  const Argv& words = command.inner;
  if (command.program_name().starts_with("go") && std::ranges::count(words, "test") > 0)
    return names_benchmarks(words) || goflags_name_benchmarks(command);
  return names_benchmarks(words) && is_test_program(command);
}

// What follows it is for the test programs.
Argv::const_iterator end_of_go_flags(const Argv& words) {
  return std::ranges::find_if(words, [](const std::string& word) {
    return word == "-args" || word == "--args" || word == "--";
  });
}

// Those of GOFLAGS, and then those of the command.
Argv flags_of(const SuiteCommand& command) {
  const Said said =
      ask(command.running({command.inner[0], "env", "GOFLAGS"}), command.timeout_seconds);
  Argv flags = go::fields_of(said.failure ? "" : said.output);
  flags.insert(flags.end(), command.inner.begin(), end_of_go_flags(command.inner));
  return flags;
}

// A program that is only to be run is linked without symbols. The last -ldflags that applies to a
// package replaces the others, so each of the user's must ask for them too.
Argv ldflags_with_symbols(const Argv& flags) {
  const std::string symbols = " -s=false -w=false";
  Argv ldflags{"-ldflags=" + symbols};
  for (auto flag = flags.begin(); flag != flags.end(); ++flag) {
    if (!flag->starts_with("-ldflags") && !flag->starts_with("--ldflags")) continue;
    const Argv one(flag, flag + (contains(*flag, "=") || flag + 1 == flags.end() ? 1 : 2));
    ldflags.push_back("-ldflags=" + option_value(one, {"-ldflags", "--ldflags"}).value_or("") +
                      symbols);
  }
  return ldflags;
}

// Ours come early, since Go hands on all that follows the first word which it does not know.
Argv with_flags(const SuiteCommand& command, const Argv& ours) {
  auto [words, arguments] = ProgramWords(command);
  const auto end = end_of_go_flags(arguments);
  Argv kept = without_switches(
      without_options(Argv(arguments.cbegin(), end), {"-exec", "--exec", "-ldflags", "--ldflags",
                                                      "-coverprofile", "--coverprofile"}),
      {"-json", "--json"});
  auto place = std::ranges::find(kept, "test");
  place = place == kept.end() ? kept.begin() : place + 1;
  // It must be the first flag.
  if (place != kept.end() && place->starts_with("-C="))
    ++place;
  else if (kept.end() - place > 1 && *place == "-C")
    place += 2;
  kept.insert(place, ours.begin(), ours.end());
  words.insert(words.end(), kept.begin(), kept.end());
  words.insert(words.end(), end, arguments.cend());
  return words;
}

void add_unbuilt_packages(const Said& said, Listing& listing) {
  const std::size_t built = listing.benchmarks.size();
  for (const std::string_view line : split(said.output, '\n')) {
    if (!line.starts_with("FAIL\t") || !line.ends_with(" failed]")) continue;
    const std::string package(line.substr(5, line.find(' ') - 5));
    listing.benchmarks.push_back(unlisted(
        package, package + ".", {.reason = "it does not build", .stderr_tail = said.error_tail}));
  }
  if (listing.benchmarks.empty()) throw CaseEnded(*said.failure);
  if (listing.benchmarks.size() == built)
    listing.benchmarks.push_back(unlisted("go test", "", *said.failure));
}

Listing list_go(const SuiteCommand& command) {
  Listing listing;
  if (is_test_program(command)) {
    add_go_benchmarks(command, "", nullptr, listing);
    return listing;
  }
  const auto captured = std::make_shared<CapturedPrograms>();
  const Argv flags = flags_of(command);
  Argv ours = ldflags_with_symbols(flags);
  ours.insert(ours.end(), {"-exec", "'" + captured->runner() + "'", "-json=false"});
  // That flag turns coverage on too, and would leave the user's file empty.
  if (option_value(flags, {"-coverprofile", "--coverprofile"})) ours.emplace_back("-cover");
  if (!names_benchmarks(flags) && !names_benchmarks(command.inner)) ours.emplace_back("-bench=.");
  const Said said = CapturedPrograms::build(command.running(with_flags(command, ours)));

  const Argv own_runner = go::fields_of(option_value(flags, {"-exec", "--exec"}).value_or(""));
  for (auto [program, summary] : captured->programs(command, said)) {
    program.wrapper.insert(program.wrapper.end(), own_runner.begin(), own_runner.end());
    const auto columns = split(summary, '\t');  // "ok", the package, and a time
    add_go_benchmarks(program, std::string(columns.size() > 1 ? columns[1] : ""), captured,
                      listing);
  }
  if (said.failure) add_unbuilt_packages(said, listing);
  return listing;
}

}  // namespace

extern const Harness go_harness{"go", "go test -bench", resembles_go, list_go};

}  // namespace slowdiff
