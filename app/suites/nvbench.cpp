// nvbench's --list ignores the user's -b and -a, so its states are listed by running each once.

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "app/suites/listing.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

const SuiteTraits nvbench_traits{.shortest_sample_seconds = 0.01, .times_the_gpu = true};

// Chooses one state. A value that -a cannot spell leaves its axis open, and so runs more states.
Argv selector_of(const Case& state) {
  Argv selector{"--benchmark", state.scenario};
  for (const auto& [axis, value] : state.params) {
    if (axis == "Device") {
      selector.insert(selector.end(), {"--devices", value.text});
    } else if (value.number && contains(state.id, " " + axis + "=2^")) {
      const int exponent = std::countr_zero(static_cast<std::uint64_t>(*value.number));
      selector.insert(selector.end(), {"--axis", fmt::format("{}[pow2]={}", axis, exponent)});
    } else if ((axis + value.text).find_first_of(",:[]") == std::string::npos) {
      selector.insert(selector.end(), {"--axis", axis + "=" + value.text});
    }
  }
  return selector;
}

class NvbenchSuite final : public Suite, public std::enable_shared_from_this<Suite> {
 public:
  explicit NvbenchSuite(const SuiteCommand& command) : Suite(command, nvbench_traits) {
    command_.words = without_options(
        command.words, {"--json", "--jsonbin", "--csv", "--markdown", "--md", "--timeout"});
  }

  Listing list() {
    constexpr std::string_view heading = "# Benchmarks";  // the devices come before it
    const Said names = ask(command_.running(command_.words, {"--list"}), command_.timeout_seconds);
    if (names.failure) throw CaseEnded(*names.failure);
    if (!contains(names.output, heading)) return {};
    start_seconds_ = names.seconds;
    Listing listing;
    if (!add_states(command_.words, listing)) return listing;

    // One benchmark has ended the process, so each is tried alone.
    const Argv others = without_options(command_.words, {"-b", "--benchmark"});
    const std::string listed = names.output.substr(names.output.find(heading));
    std::size_t index = 0;
    for (const std::string_view line : split(listed, '\n')) {
      if (!line.starts_with("## [") || std::ranges::count(line, '`') < 2) continue;
      const std::size_t start = line.find('`') + 1;
      const std::string name(line.substr(start, line.rfind('`') - start));
      const auto is_typed = [&](const std::string& word) {
        return std::ranges::count(command_.words, word) > 0;
      };
      const std::string number = std::to_string(index++);
      if (others.size() < command_.words.size() && !is_typed(name) && !is_typed(number)) continue;
      Argv alone = others;
      alone.insert(alone.end(), {"--benchmark", number});
      if (auto failure = add_states(alone, listing)) {
        listing.benchmarks.push_back(unlisted(name, name + " | ", std::move(*failure)));
      }
    }
    return listing;
  }

 private:
  // Returns why there are none.
  std::optional<CaseEnded> add_states(Argv words, Listing& listing) const {
    // An option before the first -b applies to every benchmark.
    words.insert(std::ranges::find_if(
                     words, [](auto& word) { return word == "-b" || word == "--benchmark"; }),
                 {"--profile", "--json", results_path()});
    remove_results();
    const Said said = ask(command_.running(words), command_.timeout_seconds);
    std::string error;
    const auto report = read_results(results_path(), &error);
    if (!report) return said.failure.value_or(CaseEnded{.reason = error});
    for (const Case& state : report->cases) {
      listing.benchmarks.push_back(listed_from(state, shared_from_this(), selector_of(state)));
      // Under --profile no state has a time, so only measuring can tell which are skipped.
      listing.benchmarks.back().workload.ending.reset();
    }
    return std::nullopt;
  }

  SuiteProcess invoke(std::span<const Argv> selectors, const Effort& effort) const override {
    const Argv words = without_options(
        command_.words, {"-b", "--benchmark", "-a", "--axis", "-d", "--device", "--devices"});
    // Unlike --min-time, the time-out holds for every stopping criterion.
    const double seconds =
        effort.samples * std::max(effort.sample_seconds, effort.iteration_seconds);
    Argv flags{"--json", results_path(), "--timeout", fmt::format("{:.4f}", seconds)};
    if (effort.iterations) flags = {"--json", results_path(), "--profile"};
    for (const Argv& selector : selectors)
      flags.insert(flags.end(), selector.begin(), selector.end());
    return {command_.running(words, flags), results_path()};
  }
};

bool resembles(const SuiteCommand& command) {
  return !option_value(command.inner, {"--list", "-l", "--help", "-h", "--profile", "--version"}) &&
         command.holds({"_ZN7nvbench17benchmark_manager", "NVBench encountered an error"});
}

Listing list(const SuiteCommand& command) {
  return std::make_shared<NvbenchSuite>(command)->list();
}

}  // namespace

extern const Harness nvbench_harness{SuiteChoice::nvbench, "nvbench", resembles, list};

}  // namespace slowdiff
