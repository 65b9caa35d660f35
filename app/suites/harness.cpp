#include "app/suites/harness.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace slowdiff {

extern const Harness google_benchmark_harness, nvbench_harness, pytest_harness, catch2_harness,
    go_harness, criterion_harness, results_harness;

namespace {

// A program that links two is taken for the first: tests often sit beside benchmarks.
constexpr const Harness* harnesses[] = {
    &pytest_harness,  &go_harness,     &criterion_harness, &google_benchmark_harness,
    &nvbench_harness, &catch2_harness, &results_harness};

}  // namespace

std::vector<std::string> suite_choices() {
  std::vector<std::string> names{"auto", "off"};
  for (const Harness* harness : harnesses) names.emplace_back(harness->choice);
  names.emplace_back(device_code_suite);
  return names;
}

const Harness* harness_of(const SuiteChoice& choice) {
  const auto& [name, place] = choice;
  if (name == "auto" || name == "off") return nullptr;
  if (name == device_code_suite) {
    throw InputError(
        place +
        ": cubin goes with `slowdiff ab --git A..B --suite cubin -- FILE`; for files that "
        "are built already, use `slowdiff diff` or `slowdiff show`");
  }
  const auto* found =
      std::ranges::find_if(harnesses, [&](auto* one) { return one->choice == choice.name; });
  if (found != std::end(harnesses)) return *found;
  throw InputError(place + ": unknown harness \"" + name + "\"; " + suggest(name, suite_choices()));
}

const Harness* harness_like(const SuiteCommand& command) {
  const auto* harness =
      std::ranges::find_if(harnesses, [&](const Harness* one) { return one->resembles(command); });
  return harness != std::end(harnesses) ? *harness : nullptr;
}

std::optional<FoundHarness> find_harness(const CasePlan& plan) {
  std::optional<FoundHarness> found;
  for (SuiteCommand& command : commands_in(plan)) {
    const Harness* harness = harness_like(command);
    if (harness == nullptr) continue;
    if (found) {
      found->command.takes_arguments = false;
    } else {
      found = {harness, std::move(command)};
    }
  }
  return found;
}

SuiteCommand command_for(const Harness& harness, const CasePlan& plan) {
  if (harness.takes_any_command) {
    return {.words = std::get<CommandWorkload>(plan.workload).argv,
            .cwd = plan.cwd,
            .env = plan.env,
            .timeout_seconds = timeout_of(plan)};
  }
  if (auto found = find_harness(plan); found && found->harness == &harness) return found->command;
  const std::vector<SuiteCommand> commands = commands_in(plan);
  return commands.empty() ? SuiteCommand{.takes_arguments = false} : commands.back();
}

}  // namespace slowdiff
