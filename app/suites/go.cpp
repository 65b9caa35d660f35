// `go test` builds a program for each package. Sub-benchmarks are known only once they run.

#include <fmt/core.h>

#include <algorithm>

#include "app/suites/captured_programs.hpp"
#include "support/output_file.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

// Go collects garbage before each sample, so a very short one would never pay for any.
const SuiteTraits go_traits{.shortest_sample_seconds = 0.005,
                            .own_sample_seconds = 1,
                            .own_frames = {"testing."},
                            .loop_frames = {".Loop", ".Next"}};

// Go matches each level of a name against its own part of the pattern.
std::string pattern_for(std::span<const Argv> selectors) {
  std::vector<std::string> patterns;
  for (const Argv& selector : selectors) {
    patterns.push_back("^" + replaced(regex_for(selector[0]), "/", "$/^") + "$");
  }
  return join(patterns, "|");
}

// `function`, and then its sub-benchmarks in the order in which -v announced them.
Argv started_in(std::string_view output, const std::string& function) {
  Argv started{function};
  for (const std::string_view line : split(output, '\n')) {
    if (line.starts_with(function + "/") && line.find_first_of(" \t") == std::string_view::npos)
      started.emplace_back(line);
  }
  return started;
}

class GoSuite final : public Suite, public std::enable_shared_from_this<Suite> {
 public:
  GoSuite(const SuiteCommand& command, std::string package, std::shared_ptr<void> program_keeper)
      : Suite(command, go_traits),
        package_(std::move(package)),
        program_keeper_(std::move(program_keeper)) {}

  bool has_own_count() const { return is_count(flag("benchtime")); }

  void add_benchmarks(Listing& listing) {
    const std::string pattern = flag("bench").value_or(".");
    const std::size_t slash = std::min(pattern.find('/'), pattern.size());
    const Said functions =
        ask(with({"-test.list=" + pattern.substr(0, slash)}), command_.timeout_seconds);
    start_seconds_ = functions.seconds;
    if (functions.exited && !functions.failure && !contains(functions.output, "Benchmark")) return;
    std::vector<ListedBenchmark> found;
    if (const auto failure = run_once(pattern, found)) {
      // One benchmark has ended the process, so each function is tried alone.
      found.clear();
      for (const std::string_view name : split(functions.output, '\n')) {
        if (name.starts_with("Benchmark"))
          add_function(std::string(name), pattern.substr(slash), found);
      }
      if (found.empty()) found.push_back(unlisted(package_, id_of(""), *failure));
    }
    listing.benchmarks.insert(listing.benchmarks.end(), found.begin(), found.end());
  }

 private:
  std::string id_of(const std::string& name) const {
    return package_.empty() ? name : package_ + "." + name;
  }

  std::optional<std::string> flag(const std::string& name) const {
    return option_value(command_.inner, {"-test." + name, "--test." + name});
  }

  // Go reads no flag after the first word that is none.
  ProcessSpec with(const Argv& flags) const {
    Argv words = command_.words;
    const auto last = std::find_if(words.rbegin(), words.rend(), [](const std::string& word) {
      return word.starts_with("-test.") && contains(word, "=");
    });
    const bool has_operand =
        last != words.rend() && last != words.rbegin() && !last[-1].starts_with('-');
    words.insert(has_operand ? last.base() : words.end(), flags.begin(), flags.end());
    return command_.running(words);
  }

  SuiteProcess running(const std::string& pattern, Argv flags) const {
    // A program whose every benchmark fails at once does not say its package.
    remove_results();
    if (!package_.empty()) replace_file(results_path(), "pkg: " + package_ + "\n");
    flags.insert(flags.end(), {"-test.run=^$", "-test.bench=" + pattern, "-test.timeout=0"});
    return {with(flags), results_path(), true};
  }

  // Returns why the process did not come to its end.
  std::optional<CaseEnded> run_once(const std::string& pattern,
                                    std::vector<ListedBenchmark>& found) {
    // Only -v names a benchmark that is skipped.
    const Said said = ask(running(pattern, {"-test.benchtime=1x", "-test.count=1", "-test.v=true"}),
                          command_.timeout_seconds);
    const bool came_to_end =
        !said.failure || (said.exited && contains("\n" + said.output, "\nFAIL\n"));
    const Report report = read_results(results_path()).value_or(Report());
    for (const Case& result : report.cases) {
      if (result.params.contains("package")) package_ = result.params.at("package").text;
      if (!result.id.starts_with(id_of("Benchmark"))) continue;
      std::string name = result.id.substr(id_of("").size());
      // With several CPU counts, each but 1 stays in the id.
      const std::string counts = flag("cpu").value_or("");
      const std::size_t dash = std::min(name.rfind('-'), name.size());
      if (contains(counts, ",") && dash < name.size() &&
          contains("," + counts + ",", "," + name.substr(dash + 1) + ","))
        name.resize(dash);
      found.push_back(listed_from(result, shared_from_this(), {name}));
      BenchmarkWorkload& workload = found.back().workload;
      if (workload.ending) workload.hides = result.id + "/";
    }
    return came_to_end ? std::nullopt : said.failure;
  }

  void add_function(const std::string& name, const std::string& below,
                    std::vector<ListedBenchmark>& found) {
    const auto failure = run_once("^" + name + "$" + below, found);
    if (!failure) return;
    const Argv started = started_in(read_file(results_path()).value_or(""), name);
    const auto blamed = failure->timed_out ? started.end() - 1 : culprit_among(started);
    std::erase_if(found, [&](const ListedBenchmark& listed) {
      return std::any_of(blamed, started.end(), [&](const std::string& one) {
        return listed.workload.selector == Argv{one};
      });
    });
    const std::string& culprit = *blamed;
    // Its later siblings were never reached, and can still be run by name.
    found.push_back({{shared_from_this(), id_of(culprit), {culprit}, failure, id_of(name) + "/"}});
  }

  // A panic lets the benchmark's parent go on, so later ones may start before the process ends.
  Argv::const_iterator culprit_among(const Argv& started) const {
    constexpr std::ptrdiff_t most_suspects = 3;
    const auto last = started.end() - 1;
    for (auto one = last; one != started.begin() && last - one < most_suspects; --one) {
      if (!last->starts_with(*one + "/") && fails_alone(*one)) return one;
    }
    return last;
  }

  bool fails_alone(const std::string& name) const {
    // After a single iteration, Go may exit with 0 before it has told of the panic.
    const Argv flags{"-test.benchtime=1x", "-test.count=3"};
    const Argv selector{name};
    return ask(running(pattern_for({&selector, 1}), flags), command_.timeout_seconds)
        .failure.has_value();
  }

  SuiteProcess invoke(std::span<const Argv> selectors, const Effort& effort) const override {
    Argv flags{fmt::format("-test.count={}", effort.samples), "-test.v=false"};
    if (effort.iterations) {
      flags.push_back(fmt::format("-test.benchtime={}x", *effort.iterations));
    } else if (!has_own_count()) {
      flags.push_back(fmt::format("-test.benchtime={:.6f}s", effort.sample_seconds));
    }
    return running(pattern_for(selectors), flags);
  }

  std::string package_;
  std::shared_ptr<void> program_keeper_;
};

bool is_test_program(const SuiteCommand& command) {
  return command.holds({"test.benchtime"}) && command.program_name() != "go";
}

bool resembles(const SuiteCommand& command) {
  const Argv& words = command.inner;
  if (!option_value(words, {"-bench", "--bench", "-test.bench", "--test.bench"})) return false;
  return (command.program_name().starts_with("go") && std::ranges::count(words, "test") > 0) ||
         is_test_program(command);
}

void add_suite(const std::shared_ptr<GoSuite>& suite, Listing& listing) {
  suite->add_benchmarks(listing);
  listing.chooses_iterations = !suite->has_own_count();
}

Listing list(const SuiteCommand& command) {
  Listing listing;
  if (is_test_program(command)) {
    add_suite(std::make_shared<GoSuite>(command, "", nullptr), listing);
    return listing;
  }
  const auto captured = std::make_shared<CapturedPrograms>();
  Argv flags{"-exec", "'" + captured->runner() + "'", "-json=false"};
  if (!option_value(command.inner, {"-bench", "--bench", "-test.bench"}))
    flags.emplace_back("-bench=.");
  // A program that is only to be run is linked without symbols.
  if (!option_value(command.inner, {"-ldflags", "--ldflags"}))
    flags.emplace_back("-ldflags=-s=false -w=false");
  Argv words = command.words;
  words.insert(std::ranges::find(words, "-args"), flags.begin(), flags.end());
  const Said said = CapturedPrograms::build(command.running(words));

  for (const auto& [program, summary] : captured->programs(command, said)) {
    const auto columns = split(summary, '\t');  // "ok", the package, and a time
    add_suite(std::make_shared<GoSuite>(program, std::string(columns.size() > 1 ? columns[1] : ""),
                                        captured),
              listing);
  }
  for (const std::string_view line : split(said.output, '\n')) {
    if (!said.failure || !line.starts_with("FAIL\t") || !line.ends_with(" failed]")) continue;
    const std::string package(line.substr(5, line.find(' ') - 5));
    listing.benchmarks.push_back(unlisted(
        package, package + ".", {.reason = "it does not build", .stderr_tail = said.error_tail}));
  }
  if (listing.benchmarks.empty() && said.failure) throw CaseEnded(*said.failure);
  return listing;
}

}  // namespace

extern const Harness go_harness{SuiteChoice::go, "go test -bench", resembles, list};

}  // namespace slowdiff
