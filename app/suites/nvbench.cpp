// nvbench's --list ignores the user's -b and -a, so its states are listed by running each once.

#include "reports/import/nvbench.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <map>
#include <set>

#include "app/suites/listing.hpp"
#include "reports/import/importer.hpp"
#include "support/error.hpp"
#include "support/json_text.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

const SuiteTraits nvbench_traits{.shortest_sample_seconds = 0.01, .times_the_gpu = true};

// nvbench sleeps for 50 ms after a throttled trial, and for longer after several in a row.
constexpr double retry_timeouts_seconds[] = {0.5, 5};

bool is_benchmark_option(const std::string& word) {
  return word == "-b" || word == "--benchmark";
}

void append(Argv& words, const Argv& more) {
  words.insert(words.end(), more.begin(), more.end());
}

// One benchmark that the command runs. `words` choose it by its index, since a name can repeat or
// start with a digit, and then give the options that the user gave to it alone.
struct Choice {
  std::string name;
  Argv words;
};

Choice choice_at(const Argv& names, std::size_t index) {
  return {index < names.size() ? names[index] : "", {"--benchmark", std::to_string(index)}};
}

Choice choice_named(const Argv& names, const std::string& name) {
  return choice_at(names, std::ranges::find(names, name) - names.begin());
}

// `options` are the user's, from the first -b on.
std::vector<Choice> choices_in(const Argv& options, const Argv& names) {
  std::vector<Choice> choices;
  for (std::size_t at = 0; at < options.size(); ++at) {
    if (!is_benchmark_option(options[at]) || at + 1 == options.size()) {
      if (!choices.empty()) choices.back().words.push_back(options[at]);
      continue;
    }
    // As nvbench reads it: whatever starts with a number is an index.
    const std::string& typed = options[++at];
    char* end = nullptr;
    const long long index = std::strtoll(typed.c_str(), &end, 10);
    choices.push_back(end != typed.c_str() && index >= 0 ? choice_at(names, index)
                                                         : choice_named(names, typed));
  }
  for (std::size_t index = 0; options.empty() && index < names.size(); ++index) {
    choices.push_back(choice_at(names, index));
  }
  return choices;
}

// From lines such as "## [3] `copy` (12 configurations)". The devices before them look alike.
Argv names_in(std::string_view listed) {
  Argv names;
  bool has_begun = false;
  for (const std::string_view line : split(listed, '\n')) {
    has_begun = has_begun || line.starts_with("# Benchmarks");
    if (!has_begun || !line.starts_with("## [") || std::ranges::count(line, '`') < 2) continue;
    const std::size_t start = line.find('`') + 1;
    names.emplace_back(line.substr(start, line.rfind('`') - start));
  }
  return names;
}

bool can_spell(std::string_view text) {
  return !text.empty() && text == trim(text) && text.find_first_of(",:[]") == text.npos;
}

// Narrows a choice to one state. A value that -a cannot spell leaves its axis open, and so runs
// more states.
Argv selector_of(const Choice& choice, const Field& state) {
  Argv selector = choice.words;
  const std::string name = text_of(state["name"].value());
  if (runs_on_device(name, state))
    append(selector, {"--devices", text_of(state["device"].value())});
  const Field values = state["axis_values"];
  for (const Value& item : values.items()) {
    const Field entry = values.item(item);
    const std::string axis = entry["name"].text(), value = text_of(entry["value"].value());
    if (!can_spell(axis) || contains(axis, "=") || !can_spell(value)) continue;
    if (text_of(entry["type"].value()) == "int64" && contains(" " + name, " " + axis + "=2^")) {
      const int exponent = std::countr_zero(std::strtoull(value.c_str(), nullptr, 10));
      append(selector, {"--axis", fmt::format("{}[pow2]={}", axis, exponent)});
    } else {
      append(selector, {"--axis", axis + "=" + value});
    }
  }
  return selector;
}

struct State {
  Choice choice;
  Case result;  // its id is not yet numbered
  Argv selector;
};

class NvbenchSuite final : public Suite, public std::enable_shared_from_this<Suite> {
 public:
  explicit NvbenchSuite(const SuiteCommand& command) : Suite(command, nvbench_traits) {
    Argv& words = command_.words;
    words =
        without_options(words, {"--json", "--jsonbin", "--csv", "--markdown", "--md", "--timeout"});
    // An option before the first -b applies to every benchmark.
    const auto first = std::ranges::find_if(words, is_benchmark_option);
    options_.assign(first, words.end());
    words.erase(first, words.end());
  }

  Listing list() {
    names_ = list_names();
    if (names_.empty()) return {};
    const std::vector<Choice> choices = choices_in(options_, names_);
    std::vector<State> states;
    std::map<std::string, CaseEnded> failures;  // by name
    if (add_states(options_, choices, states)) {
      // One benchmark has ended the process, so each is tried alone.
      for (const Choice& choice : choices) {
        if (auto failure = add_states(choice.words, {choice}, states)) {
          failures.emplace(choice.name, std::move(*failure));
        }
      }
      // Those of the same name would take its ids.
      std::erase_if(states, [&](const State& one) { return failures.contains(one.choice.name); });
    }
    Listing listing = listing_of(states, choices);
    for (auto& [name, failure] : failures) {
      listing.benchmarks.push_back(unlisted(name, name + " | ", std::move(failure)));
    }
    return listing;
  }

  std::optional<Effort> retry_after(const Report& results, const Effort& effort) const override {
    const bool lacks_a_time = std::ranges::any_of(results.cases, &Case::was_untimed);
    const double spent = timeout_of(effort);
    for (const double longer : retry_timeouts_seconds) {
      if (lacks_a_time && longer > spent) return Effort{.sample_seconds = longer};
    }
    return std::nullopt;
  }

 private:
  static double timeout_of(const Effort& effort) {
    return effort.samples * std::max(effort.sample_seconds, effort.iteration_seconds);
  }

  Argv list_names() {
    const auto ask_with = [&](Argv flags) {
      append(flags, options_);
      flags.emplace_back("--list");
      return ask(command_.running(command_.words, flags), command_.timeout_seconds);
    };
    // The sleep after a throttled trial outlasts our time-out. Before April 2025 nvbench has no
    // such sleep, and refuses the option.
    if (!option_value(command_.words, {"--throttle-threshold"})) {
      throttle_flags_ = {"--throttle-threshold", "0"};
    }
    Said said = ask_with(throttle_flags_);
    if (said.failure && said.exited && !throttle_flags_.empty()) {
      throttle_flags_.clear();
      said = ask_with({});
    }
    if (said.failure) throw CaseEnded(*said.failure);
    start_seconds_ = said.seconds;
    return names_in(said.output);
  }

  // Runs `options`, which make these choices. Returns why there are no states.
  std::optional<CaseEnded> add_states(const Argv& options, const std::vector<Choice>& choices,
                                      std::vector<State>& states) const {
    const std::string path = results_path();
    Argv flags{"--profile", "--json", path};
    append(flags, options);
    remove_results();
    const Said said = ask(command_.running(command_.words, flags), command_.timeout_seconds,
                          [](std::string_view) { return false; });
    std::string error;
    const auto report = read_results(path, &error);
    if (!report) return said.failure.value_or(CaseEnded{.reason = error});

    // A report has the states in their order, but not the benchmark that each came from.
    const Value document = read_json_file(path);
    const Field benchmarks = Field(document, path)["benchmarks"];
    std::size_t place = 0, next_case = 0;
    for (const Value& item : benchmarks.items()) {
      const Field benchmark = benchmarks.item(item);
      const std::string& name = benchmark["name"].text();
      // A script around nvbench may make choices of its own.
      const bool is_expected = place < choices.size() && choices[place].name == name;
      const Choice choice = is_expected ? choices[place] : choice_named(names_, name);
      ++place;
      for (const Value& state : benchmark["states"].items()) {
        Case result = report->cases.at(next_case++);
        const std::string label = text_of(benchmark.item(state)["name"].value());
        result.id = label.empty() ? name : name + " | " + label;
        result.scenario = name;
        states.push_back({choice, std::move(result), selector_of(choice, benchmark.item(state))});
      }
    }
    return std::nullopt;
  }

  // States of one id are told apart by their order alone, so their benchmarks always run whole.
  Listing listing_of(const std::vector<State>& states, const std::vector<Choice>& choices) {
    std::vector<Case> results;
    for (const State& state : states) results.push_back(state.result);
    make_ids_unique(results);
    std::set<std::string> ambiguous;
    for (std::size_t i = 0; i < states.size(); ++i) {
      if (results[i].id != states[i].result.id) ambiguous.insert(states[i].choice.name);
    }
    std::map<std::string, Argv> whole;
    for (const Choice& choice : choices) {
      if (ambiguous.contains(choice.name)) append(whole[choice.name], choice.words);
    }

    Listing listing;
    for (std::size_t i = 0; i < states.size(); ++i) {
      const auto together = whole.find(states[i].choice.name);
      if (together != whole.end()) probed_selectors_[results[i].id] = states[i].selector;
      listing.benchmarks.push_back(
          listed_from(results[i], shared_from_this(),
                      together != whole.end() ? together->second : states[i].selector));
      // Under --profile no state has a time, so only measuring can tell which are skipped.
      listing.benchmarks.back().workload.ending.reset();
    }
    return listing;
  }

  SuiteProcess invoke(std::span<const Argv> selectors, const Effort& effort) const override {
    Argv flags{"--json", results_path()};
    if (effort.iterations) {
      flags.emplace_back("--profile");
    } else {
      // Unlike --min-time, the time-out holds for every stopping criterion.
      append(flags, {"--timeout", fmt::format("{:.4f}", timeout_of(effort))});
      append(flags, throttle_flags_);
    }
    const auto probed = probed_selectors_.find(effort.probed);
    if (probed != probed_selectors_.end()) selectors = {&probed->second, 1};
    for (const Argv& selector : selectors) append(flags, selector);
    return {command_.running(command_.words, flags), results_path()};
  }

  Argv options_;  // the user's, from the first -b on; `command_` keeps those before it
  Argv names_;    // by index
  Argv throttle_flags_;
  std::map<std::string, Argv> probed_selectors_;  // by id, for the states that run together
};

bool resembles_nvbench(const SuiteCommand& command) {
  // With one of these it measures nothing.
  const std::set<std::string_view> other_jobs{"--list",
                                              "-l",
                                              "--jsonlist-benches",
                                              "--jsonlist-devices",
                                              "--help",
                                              "-h",
                                              "--help-axes",
                                              "--help-axis",
                                              "--version",
                                              "--profile",
                                              "--persistence-mode",
                                              "--pm",
                                              "--lock-gpu-clocks",
                                              "--lgc"};
  return std::ranges::none_of(command.inner,
                              [&](auto& word) { return other_jobs.contains(word); }) &&
         command.holds({"_ZN7nvbench17benchmark_manager", "NVBench encountered an error"});
}

Listing list_nvbench(const SuiteCommand& command) {
  try {
    return std::make_shared<NvbenchSuite>(command)->list();
  } catch (const InputError& error) {
    throw CaseEnded{.reason = error.what()};
  }
}

}  // namespace

// Its suites in Python are not recognised.
extern const Harness nvbench_harness{.choice = "nvbench",
                                     .name = "nvbench",
                                     .resembles = resembles_nvbench,
                                     .list = list_nvbench,
                                     .may_be_unrecognised = true};

}  // namespace slowdiff
