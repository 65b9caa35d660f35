// Catch2 knows a benchmark only once its test case runs, and chooses no less than a test case.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include "app/suites/listing.hpp"
#include "app/suites/program_words.hpp"
#include "reports/import/importer.hpp"
#include "reports/import/read_document.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

const SuiteTraits catch2_traits{
    .shortest_sample_seconds = 0.004,
    .own_frames = {"Catch::", "[libCatch2", "CATCH2_INTERNAL", "C_A_T_C_H", "____C_A_T_C_H"},
    .loop_frames = {"BenchmarkFunction", "Chronometer::", "repeater", "deoptimize", "keep_memory",
                    "complete_invoke", "{lambda"},
    .least_batch_seconds = 4e-6};

// It times its clock for this long before the first benchmark.
constexpr double clock_check_seconds = 0.7;
// A sample lasts a thousand ticks of that clock, or one iteration.
constexpr double least_sample_seconds = 30e-6;
// The other benchmarks of its test case take as many samples as the one that is probed.
constexpr double longest_probe_seconds = 3;

// The user's arguments. Names and tags, which choose test cases, are those that are no option's.
struct Arguments {
  explicit Arguments(const Argv& words) {
    constexpr std::string_view switches[] = {"-s",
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
    for (std::size_t at = 0; at < words.size(); ++at) {
      const bool is_value = at > 0 && words[at - 1].starts_with('-') &&
                            !contains(words[at - 1], "=") &&
                            std::ranges::count(switches, words[at - 1]) == 0;
      if (words[at].starts_with('-') || is_value) {
        options.push_back(words[at]);
      } else {
        add_spec(words[at]);
      }
    }
    // Only listing needs these.
    options = without_options(options, {"-f", "--input-file", "--shard-count", "--shard-index"});
    std::erase(filters, Argv());
    if (filters.empty()) filters.emplace_back();
  }

  Argv options;
  // A test case is chosen if it matches every word of one of them.
  std::vector<Argv> filters{1};

 private:
  void add_spec(std::string_view spec) {
    for (std::size_t start = 0, at = 0; start <= spec.size(); ++at) {
      if (at + 1 < spec.size() && spec[at] == '\\') {
        ++at;
      } else if (at == spec.size() || spec[at] == ',') {
        if (at > start) filters.back().emplace_back(spec.substr(start, at - start));
        if (at < spec.size()) filters.emplace_back();
        start = at + 1;
      }
    }
  }
};

// It also matches namesakes, whatever their case, and more if the name starts or ends with a "*".
std::string spec_for(std::string test) {
  // Nothing escapes this prefix, but only its lower case has a meaning.
  if (test.starts_with("exclude:")) test[0] = 'E';
  std::string spec = "\"";
  for (const char letter : test) {
    if (contains("\\,[]\"", {&letter, 1})) spec += '\\';
    spec += letter;
  }
  return spec + '"';
}

Argv without_own_options(const Argv& words) {
  return without_switches(
      without_options(
          words, {"-r", "--reporter", "-o", "--out", "-v", "--verbosity", "--benchmark-samples",
                  "--benchmark-resamples", "--benchmark-warmup-time", "--wait-for-keypress"}),
      {"--benchmark-no-analysis"});
}

// A main of the user's own may ignore our flags, and print its results as usual.
bool heads_console_results(std::string_view line) {
  return line.starts_with("benchmark name");
}

class Catch2Suite final : public Suite, public std::enable_shared_from_this<Suite> {
 public:
  explicit Catch2Suite(const SuiteCommand& command)
      : Suite(command, catch2_traits),
        words_(command),
        arguments_(without_own_options(words_.arguments)) {
    start_seconds_ = clock_check_seconds;
  }

  Listing list() {
    Listing listing;
    const auto failure =
        add_benchmarks({as_given(flags_for(1, results_path())), results_path()}, listing);
    if (failure || !listing.benchmarks.empty()) keep_hidden_namesakes_out();
    if (!failure) return listing;
    // One test case has ended the process, so each is tried alone.
    const Argv tests = test_names();
    if (tests.empty()) throw CaseEnded(*failure);
    bool is_blamed = false;
    for (const std::string& test : tests) {
      if (const auto own = add_benchmarks(process(std::array{Argv{test}}, {}), listing, test)) {
        listing.benchmarks.push_back(unlisted(test, test + "/", *own));
        is_blamed = true;
      }
    }
    if (!is_blamed && !failure->timed_out)
      listing.benchmarks.push_back(unlisted(command_.program_name(), "", *failure));
    return listing;
  }

 private:
  struct TestCase {
    std::vector<std::string> benchmarks;
    double sample_seconds = 0;  // for one sample of each
  };

  ProcessSpec as_given(Argv flags) const {
    const Argv given = without_own_options(words_.arguments);
    flags.insert(flags.begin(), given.begin(), given.end());
    return command_.running(words_.program, flags);
  }

  // Adds those of the test case `only`, or of all. Returns why the process left no whole results.
  std::optional<CaseEnded> add_benchmarks(const SuiteProcess& run, Listing& listing,
                                          const std::string& only = "") {
    const Said said = ask(run.process, command_.timeout_seconds, heads_console_results);
    if (!said.exited) return said.failure;
    if (!std::filesystem::exists(run.results) && said.output.empty()) return said.failure;
    try {
      add_results(read_unmasked_report(run.results), only, listing);
    } catch (const NoResults&) {
      if (only.empty() && said.failure) throw CaseEnded(*said.failure);
    } catch (const InputError& error) {
      return said.failure.value_or(
          CaseEnded{.reason = replaced(error.what(), run.results, "its results"),
                    .stderr_tail = said.error_tail});
    }
    return std::nullopt;
  }

  void add_results(const Report& report, const std::string& only, Listing& listing) {
    for (const Case& result : report.cases) {
      if (!only.empty() && result.scenario != only) continue;
      TestCase& test = tests_[result.scenario];
      test.benchmarks.push_back(result.id);
      if (result.seconds)
        test.sample_seconds += std::max(result.seconds->median, least_sample_seconds);
      const bool is_whole_test = !result.id.starts_with(result.scenario + "/");
      listing.benchmarks.push_back(
          is_whole_test ? unlisted(result.id, result.scenario + "/", {result.status, result.reason})
                        : listed_from(result, shared_from_this(), {result.scenario}));
    }
  }

  // A name also chooses hidden test cases, which the command may leave out.
  void keep_hidden_namesakes_out() {
    const Argv visible{"~[.]"};
    if (arguments_.filters.size() == 1 && test_names(visible) == test_names())
      arguments_.filters[0].push_back(visible[0]);
  }

  Argv test_names(const Argv& specs = {}) const {
    // Version 2 has a flag of its own, which version 3 refuses.
    for (Argv flags : {Argv{"--list-test-names-only"}, {"--list-tests", "--verbosity", "quiet"}}) {
      flags.insert(flags.end(), specs.begin(), specs.end());
      const Said said = ask(as_given(steadied(flags)), command_.timeout_seconds);
      if (contains(said.error_tail, "Unrecognised token")) continue;
      Argv names;
      for (std::string_view name : split_nonempty(said.output, '\n')) {
        if (name.starts_with("\"#") && name.ends_with('"')) name = name.substr(1, name.size() - 2);
        if (std::ranges::count(names, trim(name)) == 0) names.emplace_back(trim(name));
      }
      return names;
    }
    return {};
  }

  // Recent versions shuffle the test cases, and draw other random inputs in each process.
  Argv steadied(Argv flags) const {
    if (!option_value(command_.inner, {"--order"})) flags.insert(flags.end(), {"--order", "decl"});
    if (!option_value(command_.inner, {"--rng-seed"}))
      flags.insert(flags.end(), {"--rng-seed", "0"});
    return flags;
  }

  // It sizes its samples by the first run of calls that outlasts the warm-up time.
  Argv flags_for(std::uint64_t samples, const std::string& file,
                 double first_call_seconds = 0) const {
    const long warmup_milliseconds = std::max(5L, std::lround(1000 * first_call_seconds));
    return steadied({"--reporter", "xml", "--out", file, "--benchmark-no-analysis",
                     "--benchmark-warmup-time", std::to_string(warmup_milliseconds),
                     "--benchmark-samples", std::to_string(samples)});
  }

  SuiteProcess invoke(std::span<const Argv> selectors, const Effort& effort) const override {
    Argv specs;
    double sample_seconds = 0;
    for (const Argv& selector : selectors) {
      // With the user's own filters, so that it brings in no test case that they left out.
      for (const Argv& filter : arguments_.filters) {
        if (!specs.empty()) specs.emplace_back(",");
        specs.push_back(spec_for(selector[0]));
        specs.insert(specs.end(), filter.begin(), filter.end());
      }
      if (tests_.contains(selector[0])) sample_seconds += tests_.at(selector[0]).sample_seconds;
    }
    sample_seconds = std::max(sample_seconds, least_sample_seconds);
    double samples = static_cast<double>(selectors.size()) * effort.samples *
                     effort.sample_seconds / sample_seconds;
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
                           run.marks ? "/dev/fd/9" : run.results, effort.first_call_seconds);
    flags.insert(flags.begin(), arguments_.options.begin(), arguments_.options.end());
    flags.insert(flags.end(), specs.begin(), specs.end());
    run.process = command_.running(words_.program, flags);
    return run;
  }

  ProgramWords words_;
  Arguments arguments_;
  std::map<std::string, TestCase> tests_;
};

bool resembles_catch2(const SuiteCommand& command) {
  return !option_value(command.inner,
                       {"--skip-benchmarks", "--libidentify", "-l", "-t", "--help", "-h"}) &&
         std::ranges::none_of(command.inner,
                              [](const auto& word) { return word.starts_with("--list-"); }) &&
         command.holds({"--benchmark-no-analysis", "_ZN5Catch9Benchmark"});
}

Listing list_catch2(const SuiteCommand& command) {
  Listing listing = std::make_shared<Catch2Suite>(command)->list();
  // Every program of Catch2 can run benchmarks, and most hold only tests.
  listing.chooses_iterations = std::ranges::any_of(
      listing.benchmarks,
      [](const ListedBenchmark& listed) { return listed.workload.suite != nullptr; });
  return listing;
}

}  // namespace

extern const Harness catch2_harness{"catch2", "Catch2", resembles_catch2, list_catch2, true};

}  // namespace slowdiff
