#include "app/runner/suite_plans.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include "app/runner/hooks.hpp"
#include "app/runner/progress.hpp"
#include "app/suites/listing.hpp"
#include "app/suites/wrapped_suites.hpp"
#include "app/suites/wrapper_signs.hpp"
#include "probes/process/standard_input.hpp"
#include "reports/import/importer.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

// One side of a command.
struct CommandSide {
  const CasePlan* plan = nullptr;
  const Harness* harness = nullptr;  // once it is known to be a suite
  std::vector<ListedBenchmark> benchmarks;
  bool is_warm = false;  // it is no suite, and a long run that showed so has warmed it up
};

class SuiteLister {
 public:
  void recognise(CommandSide& side) {
    if (side.plan == nullptr || !may_be_suite(*side.plan)) return;
    const CasePlan& plan = *side.plan;
    if (const Harness* chosen = harness_of(plan.suite)) return list_as(*chosen, side);
    try {
      if (!find_harness(plan) && !may_wrap_harness(plan) && !lacks_program(plan)) return;
      prepare(plan);
      if (may_wrap_harness(plan) && list_wrapped(side)) return;
      const auto found = find_harness(plan);
      if (!found || !found->command.takes_arguments) return;
      show(plan);
      Listing listing = found->harness->list(found->command);
      const bool only_tests = found->harness->may_only_test && !listing.chooses_iterations;
      if (listing.benchmarks.empty() || only_tests) return;
      side = {side.plan, found->harness, std::move(listing.benchmarks)};
    } catch (const CaseEnded&) {
      // It is timed as a command. It fails as one, or is suspect if the fault was with our flags.
    }
  }

  void list_as(const Harness& harness, CommandSide& side) {
    const CasePlan& plan = *side.plan;
    side.harness = &harness;
    try {
      prepare(plan);
      side.benchmarks = benchmarks_as(harness, side);
    } catch (CaseEnded& ending) {
      ending.reason = "its benchmarks could not be listed: " + ending.reason;
      side.benchmarks = {unlisted(plan.id, "", std::move(ending))};
    }
  }

 private:
  // Then `before` may be what makes it.
  static bool lacks_program(const CasePlan& plan) {
    const std::vector<SuiteCommand> commands = commands_in(plan);
    return std::ranges::any_of(commands, [](const SuiteCommand& command) {
      return !command.program_file.empty() && access(command.program_file.c_str(), F_OK) != 0;
    });
  }

  // The command is a wrapper, or else passes our flags on to a harness that is not recognised.
  std::vector<ListedBenchmark> benchmarks_as(const Harness& harness, CommandSide side) {
    const CasePlan& plan = *side.plan;
    const SuiteCommand command = command_for(harness, plan);
    const bool is_hidden = !harness.resembles(command) && !harness.may_be_unrecognised;
    const bool may_be_wrapper = !harness.takes_any_command && (is_hidden || may_wrap_harness(plan));
    if (may_be_wrapper && list_wrapped(side)) return side.benchmarks;
    if (!command.takes_arguments) {
      throw CaseEnded{.reason = fmt::format(
                          "it was not seen to start {}, which takes ptrace, and cannot pass flags "
                          "on to it; give slowdiff the harness's own command",
                          harness.name)};
    }
    show(plan);
    return harness.list(command).benchmarks;
  }

  bool list_wrapped(CommandSide& side) {
    show(*side.plan);
    WrappedSuites found = list_wrapped_suites(*side.plan, wrappers_turn_);
    constexpr double long_run_seconds = 0.25;
    side.is_warm = found.plain_run_seconds >= long_run_seconds;
    if (found.harness == nullptr) return false;
    side = {side.plan, found.harness, std::move(found.benchmarks)};
    return true;
  }

  void prepare(const CasePlan& plan) { hooks_.enter(plan, hook_outcome_); }
  void show(const CasePlan& plan) { progress_.show("listing the benchmarks of " + plan.id); }

  Case hook_outcome_;  // the timed pass judges the hooks
  Hooks hooks_;
  Progress progress_;
  WatchedWrapper::Turn wrappers_turn_ = std::make_shared<WatchedWrapper*>();
};

// What a failure hid on one side is known from the other.
void add_hidden(const std::vector<ListedBenchmark>& known, std::vector<ListedBenchmark>& side) {
  std::set<std::string> names, replaced_names;
  std::vector<BenchmarkWorkload> hiders;
  for (const ListedBenchmark& listed : side) {
    names.insert(listed.workload.name);
    if (listed.workload.hides) hiders.push_back(listed.workload);
  }
  for (ListedBenchmark listed : known) {
    BenchmarkWorkload& workload = listed.workload;
    const auto hider = std::ranges::find_if(hiders, [&](const BenchmarkWorkload& one) {
      return workload.name.starts_with(*one.hides);
    });
    if (hider == hiders.end() || names.contains(workload.name) || !workload.suite) continue;
    const bool is_parent = !hider->suite || workload.name.starts_with(hider->name + "/");
    workload.suite = hider->suite;
    workload.ending = is_parent ? hider->ending : std::nullopt;
    if (is_parent) replaced_names.insert(hider->name);
    side.push_back(std::move(listed));
  }
  for (const ListedBenchmark& listed : known) replaced_names.erase(listed.workload.name);
  std::erase_if(side,
                [&](const auto& listed) { return replaced_names.contains(listed.workload.name); });
}

[[noreturn]] void refuse_empty(const CommandSide& side) {
  throw InputError(fmt::format(
      "{}: no benchmark of {} was found; check its own filter, or give --suite off to time the "
      "command as a whole",
      side.plan->id, side.harness->name));
}

// The same command, on the base's side and the head's, or on its only one.
using CommandSides = std::array<CommandSide, 2>;

void list_both(SuiteLister& lister, CommandSides& sides) {
  for (CommandSide& side : sides) lister.recognise(side);
  for (int side = 0; side < 2; ++side) {
    const Harness* others = sides[1 - side].harness;
    if (sides[side].plan && !sides[side].harness && others) lister.list_as(*others, sides[side]);
  }
  auto& [base, head] = sides;
  if (base.plan && head.plan) base.is_warm = head.is_warm = base.is_warm && head.is_warm;
  if (base.harness && base.benchmarks.empty() && head.benchmarks.empty()) refuse_empty(base);
  const std::vector<ListedBenchmark> of_base = base.benchmarks;
  add_hidden(head.benchmarks, base.benchmarks);
  add_hidden(of_base, head.benchmarks);
}

// The names that more than one command has.
std::set<std::string> shared_names(const std::vector<CommandSides>& commands) {
  std::map<std::string, const CommandSides*> owners;
  std::set<std::string> shared;
  for (const CommandSides& sides : commands) {
    const auto claim = [&](const std::string& name) {
      if (owners.emplace(name, &sides).first->second != &sides) shared.insert(name);
    };
    for (const CommandSide& side : sides) {
      if (side.plan && !side.harness) claim(side.plan->id);
      for (const ListedBenchmark& listed : side.benchmarks) claim(listed.workload.name);
    }
  }
  return shared;
}

// Two programs of one wrapper, or of one `cargo bench`, may use one name.
std::vector<Case> ids_of(const std::vector<ListedBenchmark>& benchmarks) {
  std::map<std::string, std::set<std::string>> programs;
  for (const ListedBenchmark& one : benchmarks) programs[one.workload.name].insert(one.program);
  std::vector<Case> ids;
  for (const ListedBenchmark& one : benchmarks) {
    const std::string& name = one.workload.name;
    ids.push_back({.id = programs[name].size() > 1 ? join({one.program, name}, "/") : name});
  }
  make_ids_unique(ids);
  return ids;
}

void add_plans(const CommandSide& side, const std::set<std::string>& shared,
               std::vector<CasePlan>& plans) {
  if (side.plan == nullptr) return;
  if (side.harness == nullptr) {
    Warmup& warmup = plans.emplace_back(*side.plan).warmup;
    if (side.is_warm && !warmup.calls && !warmup.seconds) warmup.calls = 0;
    return;
  }
  const CasePlan& command = *side.plan;
  const std::vector<Case> ids = ids_of(side.benchmarks);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const auto& [workload, scenario, params, program] = side.benchmarks[i];
    CasePlan& plan = plans.emplace_back(command);
    plan.workload = workload;
    // A wrapper runs it before it starts.
    if (workload.suite && workload.suite->command().stop) plan.before_each.clear();
    plan.params.insert(params.begin(), params.end());
    plan.id = ids[i].id;
    plan.scenario = scenario.empty() ? plan.id : scenario;
    const bool is_swept = command.id != command.scenario;
    if (plan.id == command.id || (!is_swept && !shared.contains(workload.name))) continue;
    plan.id = command.id + "/" + plan.id;
    plan.scenario = command.scenario + "/" + plan.scenario;
  }
}

}  // namespace

bool may_be_suite(const CasePlan& plan) {
  return std::holds_alternative<CommandWorkload>(plan.workload) && plan.suite.name != "off" &&
         !plan.steps;
}

void list_suites(std::vector<CasePlan>& plans) {
  std::vector<CasePlan> none;
  list_suites(plans, none);
}

void list_suites(std::vector<CasePlan>& base, std::vector<CasePlan>& head) {
  if (std::ranges::none_of(base, may_be_suite) && std::ranges::none_of(head, may_be_suite)) return;
  std::vector<CommandSides> commands;
  std::map<std::string, std::size_t> places;
  for (int side = 0; side < 2; ++side) {
    for (const CasePlan& plan : side == 0 ? base : head) {
      const auto [place, is_new] = places.emplace(plan.id, commands.size());
      if (is_new) commands.emplace_back();
      commands[place->second][side].plan = &plan;
    }
  }
  commands = with_piped_input([&] {
    std::vector<CommandSides> filled = commands;
    SuiteLister lister;
    for (CommandSides& sides : filled) list_both(lister, sides);
    return filled;
  });
  std::array<std::vector<CasePlan>, 2> listed;
  const std::set<std::string> shared = shared_names(commands);
  for (const CommandSides& sides : commands) {
    for (int side = 0; side < 2; ++side) add_plans(sides[side], shared, listed[side]);
  }
  base = std::move(listed[0]);
  head = std::move(listed[1]);
}

}  // namespace slowdiff
