// Catch2 knows a benchmark only once its test case runs, and chooses no less than a test case.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include "app/suites/listing.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

const SuiteTraits catch2_traits{
    .shortest_sample_seconds = 0.004,
    .own_frames = {"Catch::", "[libCatch2", "CATCH2_INTERNAL", "C_A_T_C_H", "____C_A_T_C_H"},
    .loop_frames = {"BenchmarkFunction", "Chronometer::", "repeater", "deoptimize", "keep_memory",
                    "complete_invoke", "{lambda"}};

// It times its clock for this long before the first benchmark.
constexpr double clock_check_seconds = 0.7;
// A sample lasts a thousand ticks of that clock, or one iteration.
constexpr double least_sample_seconds = 30e-6;
// The other benchmarks of its test case take as many samples as the one that is probed.
constexpr double longest_probe_seconds = 3;

// Names and tags choose test cases. They are the words that are no file and no option's value.
Argv without_test_specs(const SuiteCommand& command) {
  const Argv& words = command.words;
  constexpr std::string_view flags[] = {"-s",
                                        "--success",
                                        "-b",
                                        "--break",
                                        "-e",
                                        "--nothrow",
                                        "-i",
                                        "--invisibles",
                                        "-a",
                                        "--abort",
                                        "-#",
                                        "--filenames-as-tags",
                                        "--allow-running-no-tests"};
  Argv kept;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const bool is_value = at > 0 && words[at - 1].starts_with('-') &&
                          !contains(words[at - 1], "=") &&
                          std::ranges::count(flags, words[at - 1]) == 0;
    std::error_code ignored;
    const bool is_file =
        std::filesystem::is_regular_file(std::filesystem::path(command.cwd) / words[at], ignored);
    if (at == 0 || words[at].starts_with('-') || is_value || is_file) kept.push_back(words[at]);
  }
  return without_options(kept, {"-f", "--input-file", "--shard-count", "--shard-index"});
}

std::string spec_for(std::string_view test) {
  std::string spec;
  for (const char letter : test) {
    if (contains("\\,[]~\"", {&letter, 1}) || (spec.empty() && letter == '-')) spec += '\\';
    spec += letter;
  }
  return spec;
}

class Catch2Suite final : public Suite, public std::enable_shared_from_this<Suite> {
 public:
  explicit Catch2Suite(const SuiteCommand& command) : Suite(command, catch2_traits) {
    command_.words = without_options(
        command.words, {"-r", "--reporter", "-o", "--out", "-v", "--verbosity",
                        "--benchmark-samples", "--benchmark-resamples", "--benchmark-warmup-time"});
    std::erase(command_.words, "--benchmark-no-analysis");
    start_seconds_ = clock_check_seconds;
  }

  Listing list() {
    Listing listing;
    const SuiteProcess whole{command_.running(command_.words, flags_for(1, results_path())),
                             results_path()};
    const Said said = ask(whole, command_.timeout_seconds);
    if (said.exited) {
      add_benchmarks(listing);
      if (listing.benchmarks.empty() && said.failure) throw CaseEnded(*said.failure);
      return listing;
    }
    // One test case has ended the process, so each is tried alone.
    const std::vector<std::string> tests = test_names();
    if (tests.empty()) throw CaseEnded(*said.failure);
    for (const std::string& test : tests) {
      const Said alone = ask(process(std::array{Argv{test}}, {}), command_.timeout_seconds);
      if (alone.exited) {
        add_benchmarks(listing);
      } else {
        listing.benchmarks.push_back(unlisted(test, test + "/", *alone.failure));
      }
    }
    return listing;
  }

 private:
  struct TestCase {
    std::vector<std::string> benchmarks;
    double sample_seconds = 0;  // for one sample of each
  };

  void add_benchmarks(Listing& listing) {
    const Report report = read_results(results_path()).value_or(Report());
    for (const Case& result : report.cases) {
      TestCase& test = tests_[result.scenario];
      test.benchmarks.push_back(result.id);
      if (result.seconds)
        test.sample_seconds += std::max(result.seconds->median, least_sample_seconds);
      const bool is_whole_test = result.id == result.scenario;
      listing.benchmarks.push_back(
          is_whole_test ? unlisted(result.id, result.id + "/", {result.status, result.reason})
                        : listed_from(result, shared_from_this(), {result.scenario}));
    }
  }

  std::vector<std::string> test_names() const {
    // Version 2 has a flag of its own, which version 3 refuses.
    for (const Argv& flags :
         {Argv{"--list-test-names-only"}, {"--list-tests", "--verbosity", "quiet"}}) {
      const Said said =
          ask(command_.running(command_.words, in_fixed_order(flags)), command_.timeout_seconds);
      const auto names = split_nonempty(said.output, '\n');
      if (!contains(said.error_tail, "Unrecognised token")) return {names.begin(), names.end()};
    }
    return {};
  }

  // Recent versions shuffle the test cases, which would shuffle the report.
  Argv in_fixed_order(Argv flags) const {
    if (!option_value(command_.words, {"--order"})) flags.insert(flags.end(), {"--order", "decl"});
    return flags;
  }

  Argv flags_for(std::uint64_t samples, const std::string& file) const {
    return in_fixed_order({"--reporter", "xml", "--out", file, "--benchmark-no-analysis",
                           "--benchmark-warmup-time", "5", "--benchmark-samples",
                           std::to_string(samples)});
  }

  SuiteProcess invoke(std::span<const Argv> selectors, const Effort& effort) const override {
    std::vector<std::string> specs;
    double sample_seconds = 0;
    for (const Argv& selector : selectors) {
      specs.push_back(spec_for(selector[0]));
      if (tests_.contains(selector[0])) sample_seconds += tests_.at(selector[0]).sample_seconds;
    }
    sample_seconds = std::max(sample_seconds, least_sample_seconds);
    double samples =
        static_cast<double>(specs.size()) * effort.samples * effort.sample_seconds / sample_seconds;
    SuiteProcess run{.results = results_path()};
    if (effort.iterations) {
      const double per_sample = std::max(1.0, least_sample_seconds / effort.iteration_seconds);
      samples = std::min(static_cast<double>(*effort.iterations) / per_sample,
                         longest_probe_seconds / sample_seconds);
      const std::vector<std::string>& names = tests_.at(selectors[0][0]).benchmarks;
      const auto before = std::ranges::find(names, effort.probed) - names.begin();
      run.marks = {" estimatedDuration=", static_cast<std::size_t>(before), "<mean"};
    }
    Argv flags = flags_for(std::max<std::int64_t>(std::llround(samples), effort.samples),
                           run.marks ? "/dev/fd/9" : run.results);
    flags.push_back(join(specs, ","));
    run.process = command_.running(without_test_specs(command_), flags);
    return run;
  }

  std::map<std::string, TestCase> tests_;
};

bool resembles(const SuiteCommand& command) {
  return !option_value(command.inner,
                       {"--skip-benchmarks", "--list-tests", "-l", "--help", "-h"}) &&
         command.holds({"--benchmark-no-analysis", "_ZN5Catch9Benchmark"});
}

Listing list(const SuiteCommand& command) {
  Listing listing = std::make_shared<Catch2Suite>(command)->list();
  // Every program of Catch2 can run benchmarks, and most hold only tests.
  listing.chooses_iterations = std::ranges::any_of(
      listing.benchmarks,
      [](const ListedBenchmark& listed) { return listed.workload.suite != nullptr; });
  return listing;
}

}  // namespace

extern const Harness catch2_harness{SuiteChoice::catch2, "Catch2", resembles, list, true};

}  // namespace slowdiff
