// criterion refuses an option that is given twice, and all of its options are about measuring or
// reporting. So the user's choose the benchmarks once, and only ours are passed after that.

#include <fmt/core.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cmath>

#include "app/suites/captured_programs.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr int samples_per_process = 10;  // the fewest that it allows

const SuiteTraits criterion_traits{.shortest_sample_seconds = 0.004,
                                   .own_sample_seconds = 1,
                                   .own_frames = {"criterion::", "<criterion::"},
                                   .loop_frames = {"Bencher", "black_box", "routine::"}};

class CriterionSuite final : public Suite, public std::enable_shared_from_this<Suite> {
 public:
  CriterionSuite(const SuiteCommand& command, std::shared_ptr<void> program_keeper)
      : Suite(command, criterion_traits), program_keeper_(std::move(program_keeper)) {
    command_.env["CRITERION_HOME"] = results_path();
  }

  void add_benchmarks(Listing& listing) {
    Argv words = command_.words;
    std::erase(words, "--bench");
    const Said names =
        ask(command_.running(words, {"--bench", "--list"}), command_.timeout_seconds);
    // Before 0.4, times are whole seconds.
    const Said fraction =
        ask(command_.running({words[0], "--bench", "--list", "--warm-up-time", "0.5"}),
            command_.timeout_seconds);
    takes_fractions_ = !fraction.failure;
    if (!takes_fractions_) traits_.own_sample_seconds.reset();
    start_seconds_ = names.seconds;

    for (const std::string_view line : split(names.output, '\n')) {
      if (!line.ends_with(": bench") && !line.ends_with(": benchmark")) continue;
      const std::string name(line.substr(0, line.rfind(':')));
      listing.benchmarks.push_back({{shared_from_this(), name, {name}}, name});
    }
    if (names.failure)
      listing.benchmarks.push_back(unlisted(command_.program_name(), "", *names.failure));
  }

 private:
  SuiteProcess invoke(std::span<const Argv> selectors, const Effort& effort) const override {
    const double seconds = effort.iterations
                               ? static_cast<double>(*effort.iterations) * effort.iteration_seconds
                               : effort.samples * effort.sample_seconds;
    const auto time = [&](double wanted) {
      return takes_fractions_ ? fmt::format("{:.6f}", std::max(wanted, 1e-6))
                              : fmt::format("{:.0f}", std::ceil(std::max(wanted, 1e-6)));
    };
    // The list cuts a long name short, and the filter sees all of it.
    const std::string filter =
        replaced(replaced(regex_for(selectors), "\\.\\.\\.|", ".*|"), "\\.\\.\\.)$", ".*)$");
    return {
        command_.running({command_.words[0], "--bench", "--noplot", "--nresamples", "1001",
                          "--sample-size", std::to_string(samples_per_process), "--warm-up-time",
                          time(seconds / 4), "--measurement-time", time(seconds), filter}),
        results_path()};
  }

  std::shared_ptr<void> program_keeper_;
  bool takes_fractions_ = false;
};

bool is_bench_program(const SuiteCommand& command) {
  return command.holds({"CRITERION_HOME", "Criterion.rs ERROR"});
}

bool resembles(const SuiteCommand& command) {
  const auto has = [&](const char* word) { return std::ranges::count(command.inner, word) > 0; };
  if (has("--no-run") || has("--test") || has("--list")) return false;
  return command.program_name() == "cargo" ? has("bench")
                                           : has("--bench") && is_bench_program(command);
}

// Cargo names it after the machine that it builds for.
void set_runner(ProcessSpec& cargo, const SuiteCommand& command, const std::string& runner) {
  utsname machine{};
  uname(&machine);
  std::string target = option_value(command.inner, {"--target"})
                           .value_or(fmt::format("{}-unknown-linux-gnu", machine.machine));
  for (char& letter : target)
    letter = letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  cargo.env["CARGO_TARGET_" + target + "_RUNNER"] = runner;
}

Listing list(const SuiteCommand& command) {
  Listing listing;
  if (is_bench_program(command)) {
    std::make_shared<CriterionSuite>(command, nullptr)->add_benchmarks(listing);
    return listing;
  }
  const auto captured = std::make_shared<CapturedPrograms>();
  ProcessSpec cargo = command.running(command.words);
  set_runner(cargo, command, captured->runner());
  const Said said = CapturedPrograms::build(cargo);
  if (said.failure) throw CaseEnded(*said.failure);
  for (const auto& [program, next_output] : captured->programs(command, said)) {
    if (is_bench_program(program))
      std::make_shared<CriterionSuite>(program, captured)->add_benchmarks(listing);
  }
  return listing;
}

}  // namespace

extern const Harness criterion_harness{SuiteChoice::criterion, "criterion", resembles, list};

}  // namespace slowdiff
