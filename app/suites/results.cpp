// Any command that writes a file which we import. It cannot be told what to run, or for how long.

#include <fmt/core.h>

#include <algorithm>

#include "app/suites/listing.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr std::string_view placeholder = "{results}";

class ResultsSuite final : public Suite, public std::enable_shared_from_this<Suite> {
 public:
  explicit ResultsSuite(const SuiteCommand& command)
      : Suite(command, {.driven = SuiteTraits::Driven::as_a_whole}) {}

  Listing list() {
    const SuiteProcess run = process({}, {});
    const Said said = ask(run, command_.timeout_seconds);
    start_seconds_ = said.seconds;
    std::string error;
    const auto report = read_results(run.results, &error);
    if (!report) {
      const char* remedy =
          run.prints_results ? "; have it print them, or write them to {results}" : "";
      throw said.failure.value_or(
          CaseEnded{.reason = error + remedy, .stderr_tail = said.error_tail});
    }
    if (said.failure && (!said.exited || !explains_failure(*report)))
      throw CaseEnded(*said.failure);
    if (report->partial || report->cases.empty()) {
      throw CaseEnded{.reason = fmt::format("its results are {}; check that its benchmarks ran",
                                            report->partial ? "cut short" : "empty"),
                      .stderr_tail = said.error_tail};
    }
    Listing listing;
    for (const Case& result : report->cases) {
      listing.benchmarks.push_back(listed_from(result, shared_from_this(), {}));
    }
    return listing;
  }

 private:
  SuiteProcess invoke(std::span<const Argv> /*selectors*/,
                      const Effort& /*effort*/) const override {
    Argv words = command_.words;
    for (std::string& word : words) word = replaced(word, placeholder, results_path());
    return {command_.running(words), results_path(), words == command_.words};
  }
};

bool resembles_results(const SuiteCommand& /*command*/) {
  return false;
}

Listing list_results(const SuiteCommand& command) {
  return std::make_shared<ResultsSuite>(command)->list();
}

}  // namespace

extern const Harness results_harness{.choice = "results",
                                     .name = "a command that writes results",
                                     .resembles = resembles_results,
                                     .list = list_results,
                                     .takes_any_command = true};

}  // namespace slowdiff
