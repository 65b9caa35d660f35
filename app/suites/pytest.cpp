// pytest is costly to start, so a plugin of ours makes its process a worker for many benchmarks.

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "app/suites/listing.hpp"
#include "probes/process/installation.hpp"
#include "support/json_text.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

std::string plugin_folder() {
  const auto plugin = find_module("python/slowdiff_pytest.py");
  if (!plugin)
    throw CaseEnded{.reason =
                        "slowdiff's plugin for pytest is missing; build or install slowdiff again"};
  return std::filesystem::path(*plugin).parent_path();
}

std::string text_at(const Value& object, std::string_view key) {
  const Value* value = object.find(key);
  return value != nullptr ? value->text() : "";
}

class PytestSuite final : public Suite, public std::enable_shared_from_this<Suite> {
 public:
  explicit PytestSuite(const SuiteCommand& command)
      : Suite(command, {.driven = SuiteTraits::Driven::as_worker}) {
    // Some versions empty the file as they read the option.
    command_.words = without_options(command.words, {"--benchmark-json"});
    command_.words.insert(std::ranges::find(command_.words, "--"), {"-p", "slowdiff_pytest"});
    // Inside the wrappers, since one of them may set the variable.
    command_.wrapper.insert(
        command_.wrapper.end(),
        {"/bin/sh", "-c", R"(export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$0"; exec "$@")",
         plugin_folder()});
  }

  Listing list() {
    ProcessSpec collecting = command_.running(command_.words);
    collecting.env["SLOWDIFF_PYTEST_LIST"] = results_path();
    const Said said = ask(collecting, command_.timeout_seconds);
    start_seconds_ = said.seconds;
    if (!std::filesystem::exists(results_path())) {
      if (!said.failure) return {};
      CaseEnded failure = *said.failure;
      if (contains(said.error_tail, "slowdiff_pytest")) {
        failure.reason =
            "pytest cannot load slowdiff's plugin; have the command add to PYTHONPATH, and not "
            "replace it";
      }
      throw std::move(failure);
    }
    return read_listing();
  }

 private:
  Listing read_listing() {
    const Value listed = read_json_file(results_path());
    Listing listing{.chooses_iterations = listed.find("enabled")->boolean()};
    const std::vector<Value>& tests = listed.find("benchmarks")->items();
    std::string error;
    const auto report = read_results(results_path(), &error);
    if (!report && !tests.empty()) return {{unlisted("pytest", "", {.reason = error})}};
    const std::string obstacle = text_at(listed, "obstacle");
    for (std::size_t i = 0; i < tests.size(); ++i) {
      listing.benchmarks.push_back(
          listed_from(report->cases[i], shared_from_this(), {text_at(tests[i], "fullname")}));
      if (!obstacle.empty()) listing.benchmarks.back().workload.ending = {.reason = obstacle};
    }
    listing.chooses_iterations &= !listing.benchmarks.empty();
    for (const Value& broken : listed.find("uncollected")->items()) {
      const std::string id = text_at(broken, "id");
      const Status status = broken.find("skipped")->boolean() ? Status::skipped : Status::failed;
      listing.benchmarks.push_back(
          unlisted(id.empty() ? "pytest" : id, id == "." ? "" : id,
                   {status, text_at(broken, "reason"), text_at(broken, "traceback")}));
      // Nobody can tell what the module holds.
      listing.chooses_iterations |= status == Status::failed;
    }
    return listing;
  }

  SuiteProcess invoke(std::span<const Argv> /*selectors*/,
                      const Effort& /*effort*/) const override {
    return {command_.running(command_.words)};
  }
};

bool resembles_pytest(const SuiteCommand& command) {
  const std::string name = command.program_name();
  if (option_value(command.inner, {"--collect-only", "--co", "--help", "-h", "--version"}))
    return false;
  const Argv module{"-m", "pytest"};
  const bool is_module = !std::ranges::search(command.inner, module).empty() ||
                         std::ranges::count(command.inner, "-mpytest") > 0;
  return name.starts_with("pytest") || name.starts_with("py.test") ||
         ((name.starts_with("py") || name.starts_with("coverage")) && is_module);
}

Listing list_pytest(const SuiteCommand& command) {
  return std::make_shared<PytestSuite>(command)->list();
}

}  // namespace

extern const Harness pytest_harness{"pytest", "pytest-benchmark", resembles_pytest, list_pytest,
                                    true};

}  // namespace slowdiff
