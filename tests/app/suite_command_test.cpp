#include "app/suites/suite_command.hpp"

#include <doctest/doctest.h>

#include "app/suites/listing.hpp"
#include "reports/compare/longer_samples.hpp"
#include "scenarios/plan.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

std::vector<SuiteCommand> commands_of(const std::string& line) {
  return commands_in({.workload = CommandWorkload{command_argv(line)},
                      .cwd = "/work",
                      .env = {{"FLAGS", "-a -b"}}});
}

std::string words_in(const SuiteCommand& command) {
  return join(command.words, "|");
}

TEST_CASE("known wrappers are told from the program") {
  for (const char* wrapper :
       {"env -C old A=1", "taskset -c 0", "taskset 3", "nice -n 5 setarch -R", "setarch x86_64 -R",
        "timeout -k 1 60", "numactl -N 0 --localalloc", "uv run --with x", "/usr/bin/env -u X"}) {
    CAPTURE(wrapper);
    const auto commands = commands_of(std::string(wrapper) + " ./bench -x");
    REQUIRE(commands.size() == 1);
    CHECK(words_in(commands[0]) == "./bench|-x");
    CHECK(join(commands[0].wrapper, " ") == wrapper);
  }
  CHECK(commands_of("env -C old ./bench")[0].program_file == "/work/old/./bench");
  CHECK(join(commands_of("env A=1 taskset -c 0 go test")[0].placement, " ") == "taskset -c 0");
  CHECK(words_in(commands_of("gzip ./bench")[0]) == "gzip|./bench");
}

TEST_CASE("a program in a shell's line keeps its words, and gives up its output") {
  const auto commands =
      commands_of("cd 'a b' && X=1 ./bench $FLAGS \"--f=$X|y\" <in 2>&1 >log | tee f; rm f");
  REQUIRE(commands.size() == 4);
  CHECK(words_in(commands[1]) == "./bench|-a|-b|--f=1|y");
  CHECK(commands[1].program_file == "/work/a b/./bench");
  CHECK(commands[1].wrapper[2] == "cd 'a b' && X=1 \"$@\" <in ; rm f");
  CHECK(commands_of("A=1 ./bench")[0].wrapper[2] == "A=1 exec \"$@\" ");
  CHECK(commands[1].takes_arguments);
  CHECK_FALSE(commands_of("./bench -j $(nproc)")[0].takes_arguments);
}

TEST_CASE("a name is no regular expression") {
  CHECK(regex_for(std::vector<Argv>{{"a.b<c|d>[1]"}, {"e{2}$"}}) ==
        R"(^(a\.b<c\|d>\[1]|e\{2}\$)$)");
}

TEST_CASE("longer samples overrule short ones only if they all disagree") {
  const auto said = [](Verdict verdict, double ratio, const std::vector<double>& longer) {
    return compare_longer_samples({.verdict = verdict, .ratio = ratio}, longer);
  };
  CHECK(said(Verdict::same, 1, {1.02}) == LongerSamples::agree);
  CHECK(said(Verdict::slower, 1.3, {1.3}) == LongerSamples::undecided);
  CHECK(said(Verdict::slower, 1.3, {1, 1, 1, 1, 1}) == LongerSamples::undecided);
  CHECK(said(Verdict::slower, 1.3, {1, 1, 1, 1, 1, 1}) == LongerSamples::disagree);
  CHECK(said(Verdict::slower, 1.3, {1, 1, 1, 1, 1, 1.4}) == LongerSamples::agree);
  CHECK(said(Verdict::slower, 20, {0.5, 0.5, 0.5}) == LongerSamples::disagree);
}

}  // namespace
}  // namespace slowdiff
