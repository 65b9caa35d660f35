// Sub-benchmarks are known only once they run, so a program is listed by one iteration of each.

#include "app/suites/go_program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <set>

#include "app/suites/go_syntax.hpp"
#include "app/suites/listing.hpp"
#include "app/suites/program_words.hpp"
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

// As -test.list prints one, and as -v announces one.
bool is_name(std::string_view line, std::string_view start = "Benchmark") {
  return line.starts_with(start) && line.find_first_of(" \t") == std::string_view::npos;
}

Argv announced_in(const std::string& results, std::string_view start = "Benchmark") {
  Argv names;
  std::ifstream file(results);
  for (std::string line; std::getline(file, line);) {
    if (is_name(line, start)) names.push_back(line);
  }
  return names;
}

// Those that we set, and those that write a profile: the folder that `go test` names for one is
// gone by now, and a timed process carries no probe.
Argv without_own_flags(Argv words) {
  for (const std::string start : {"-test.", "--test."}) {
    for (const char* name :
         {"run", "bench", "benchtime", "count", "timeout", "shuffle", "coverprofile", "gocoverdir",
          "testlogfile", "cpuprofile", "memprofile", "blockprofile", "mutexprofile", "trace"}) {
      words = without_options(words, {start + name});
    }
    words = without_switches(std::move(words), {start + "v"});
  }
  return words;
}

class GoSuite final : public Suite, public std::enable_shared_from_this<Suite> {
 public:
  GoSuite(const SuiteCommand& command, std::string package, std::shared_ptr<void> program_keeper)
      : Suite(command, go_traits),
        words_(command),
        package_(std::move(package)),
        program_keeper_(std::move(program_keeper)) {
    words_.arguments = without_own_flags(words_.arguments);
    traits_.isolates_first_call = !is_count(flag("benchtime"));
  }

  void add_benchmarks(Listing& listing) {
    const std::string pattern = flag("bench").value_or(".");
    const Said functions = list_functions("^Benchmark");
    start_seconds_ = functions.seconds;
    if (functions.exited && !functions.failure && functions.output.empty()) return;
    std::vector<ListedBenchmark> found;
    if (const auto failure = run_once(pattern, found)) {
      // One benchmark has ended the process, so each function is tried alone.
      found.clear();
      for (const auto& [name, own_pattern] : patterns_by_function(pattern))
        add_function(name, own_pattern, found);
      if (std::ranges::none_of(found,
                               [](const auto& one) { return one.workload.ending.has_value(); }))
        found.push_back(unlisted(package_.empty() ? "go test" : package_, id_of(""), *failure));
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

  // Ours come first, since Go reads no flag after the first word that is none.
  ProcessSpec with(Argv flags) const {
    flags.insert(flags.end(), words_.arguments.begin(), words_.arguments.end());
    return command_.running(words_.program, flags);
  }

  Said list_functions(const std::string& pattern) const {
    return ask(with({"-test.list=" + (pattern.empty() ? "." : pattern)}), command_.timeout_seconds,
               [](std::string_view line) { return is_name(line); });
  }

  // What `pattern` chooses in each function.
  std::map<std::string, std::string> patterns_by_function(const std::string& pattern) const {
    std::map<std::string, std::string> patterns;
    for (const auto& [functions, below] : go::alternatives_of(pattern)) {
      const Said said = list_functions(functions);
      for (const std::string_view name : split_nonempty(said.output, '\n')) {
        std::string& own = patterns[std::string(name)];
        own = join({own, fmt::format("^{}${}", regex_for(name), below)}, "|");
      }
    }
    return patterns;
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
    std::string error;
    const auto report = read_results(results_path(), &error);
    if (!report) {
      if (said.failure || !contains(said.output, " ns/op")) return said.failure;
      return CaseEnded{.reason = error};
    }
    const Argv announced = announced_in(results_path());
    const std::set<std::string> names(announced.begin(), announced.end());
    for (const Case& result : report->cases) {
      if (result.params.contains("package")) package_ = result.params.at("package").text;
      if (!result.id.starts_with(id_of("Benchmark"))) continue;
      const std::string name = name_of(result.id.substr(id_of("").size()), *report, names);
      found.push_back(listed_from(result, shared_from_this(), {name}));
      BenchmarkWorkload& workload = found.back().workload;
      if (workload.ending) workload.hides = result.id + "/";
    }
    return came_to_end ? std::nullopt : said.failure;
  }

  // Go ends a name in its count of CPUs, unless that is 1. An id keeps that where there are several
  // counts, and may lose a "-64" of its own where there is none.
  std::string name_of(const std::string& id, const Report& report,
                      const std::set<std::string>& announced) const {
    if (const auto cut = report.environment.find("go.maxprocs"); cut != report.environment.end()) {
      const std::string whole = id + "-" + cut->second;
      return announced.contains(whole) && !announced.contains(id) ? whole : id;
    }
    const std::size_t dash = id.rfind('-');
    if (announced.contains(id) || dash == std::string::npos) return id;
    const bool is_suffix =
        announced.contains(id.substr(0, dash)) ||
        contains("," + flag("cpu").value_or("") + ",", "," + id.substr(dash + 1) + ",");
    return is_suffix ? id.substr(0, dash) : id;
  }

  void add_function(const std::string& name, const std::string& pattern,
                    std::vector<ListedBenchmark>& found) {
    const auto failure = run_once(pattern, found);
    if (!failure) return;
    Argv started = announced_in(results_path(), name + "/");
    started.insert(started.begin(), name);
    const auto blamed = failure->timed_out ? started.cend() - 1 : culprit_among(started);
    std::erase_if(found, [&](const ListedBenchmark& listed) {
      return std::any_of(blamed, started.cend(), [&](const std::string& one) {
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

  bool obeys_iterations() const override { return true; }

  SuiteProcess invoke(std::span<const Argv> selectors, const Effort& effort) const override {
    Argv flags{fmt::format("-test.count={}", effort.samples), "-test.v=false"};
    if (effort.iterations) {
      flags.push_back(fmt::format("-test.benchtime={}x", *effort.iterations));
    } else if (is_count(flag("benchtime"))) {
      flags.push_back("-test.benchtime=" + *flag("benchtime"));
    } else {
      flags.push_back(fmt::format("-test.benchtime={:.6f}s", effort.sample_seconds));
    }
    SuiteProcess run = running(pattern_for(selectors), flags);
    // It tries one iteration first.
    if (effort.iterations > 1U) run.most_unreported = 1 / static_cast<double>(*effort.iterations);
    return run;
  }

  ProgramWords words_;
  std::string package_;
  std::shared_ptr<void> program_keeper_;
};

}  // namespace

void add_go_benchmarks(const SuiteCommand& program, std::string package,
                       std::shared_ptr<void> program_keeper, Listing& listing) {
  std::make_shared<GoSuite>(program, std::move(package), std::move(program_keeper))
      ->add_benchmarks(listing);
}

}  // namespace slowdiff
