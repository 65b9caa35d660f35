#include "app/runner/suite_plans.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "app/runner/hooks.hpp"
#include "app/suites/listing.hpp"
#include "reports/import/importer.hpp"
#include "reports/model/harness_note.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

using Plans = std::vector<CasePlan>;

// One side of a command.
struct CommandSide {
  const CasePlan* plan = nullptr;
  const Harness* harness = nullptr;  // once it is known to be a suite
  std::vector<ListedBenchmark> benchmarks;
};

class SuiteLister {
 public:
  void recognise(CommandSide& side) {
    if (side.plan == nullptr || !may_be_suite(*side.plan)) return;
    if (side.plan->suite != SuiteChoice::automatic)
      return list_as(harness_of(side.plan->suite), side);
    try {
      prepare(*side.plan);
      const auto found = find_harness(*side.plan);
      if (!found || !found->command.takes_arguments) return;
      progress_.show("listing the benchmarks of " + side.plan->id);
      Listing listing = found->harness->list(found->command);
      const bool only_tests = found->harness->may_only_test && !listing.chooses_iterations;
      if (listing.benchmarks.empty() || only_tests) return;
      side = {side.plan, found->harness, std::move(listing.benchmarks)};
    } catch (const CaseEnded&) {
      // It is timed as a command, and fails as one if the fault was not with our flags.
    }
  }

  void list_as(const Harness& harness, CommandSide& side) {
    const CasePlan& plan = *side.plan;
    side.harness = &harness;
    try {
      prepare(plan);
      const SuiteCommand command = command_for(harness, plan);
      if (!command.takes_arguments) {
        throw InputError(fmt::format(
            "{}: slowdiff cannot pass its flags on to {}; name one such program, with no $(...) "
            "among its words, or end its line in a script with \"$@\"",
            plan.id, harness.name));
      }
      progress_.show("listing the benchmarks of " + plan.id);
      side.benchmarks = harness.list(command).benchmarks;
    } catch (CaseEnded& ending) {
      ending.reason = "its benchmarks could not be listed: " + ending.reason;
      side.benchmarks = {unlisted(plan.id, "", std::move(ending))};
    }
  }

 private:
  void prepare(const CasePlan& plan) { hooks_.enter(plan, hook_outcome_); }

  Case hook_outcome_;  // the timed pass judges the hooks
  Hooks hooks_;
  Progress progress_;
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

void add_plans(const CommandSide& side, const std::set<std::string>& shared, Plans& plans) {
  if (side.plan == nullptr) return;
  if (side.harness == nullptr) return plans.push_back(*side.plan);
  const CasePlan& command = *side.plan;
  std::vector<Case> ids;
  for (const ListedBenchmark& listed : side.benchmarks) ids.push_back({.id = listed.workload.name});
  make_ids_unique(ids);  // two programs of one `cargo bench` may use one name
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const auto& [workload, scenario, params, program] = side.benchmarks[i];
    CasePlan& plan = plans.emplace_back(command);
    plan.workload = workload;
    plan.params.insert(params.begin(), params.end());
    plan.id = ids[i].id;
    plan.scenario = scenario.empty() ? plan.id : scenario;
    const bool is_swept = command.id != command.scenario;
    if (plan.id == command.id || (!is_swept && !shared.contains(workload.name))) continue;
    plan.id = command.id + "/" + plan.id;
    plan.scenario = command.scenario + "/" + plan.scenario;
  }
}

bool runs_benchmarks(const FoundHarness& found) {
  if (!found.harness->may_only_test) return true;
  if (!found.command.takes_arguments) {
    return std::ranges::any_of(found.command.inner,
                               [](auto& word) { return contains(word, "bench"); });
  }
  try {
    return found.harness->list(found.command).chooses_iterations;
  } catch (const CaseEnded&) {
    return false;
  }
}

}  // namespace

bool may_be_suite(const CasePlan& plan) {
  return std::holds_alternative<CommandWorkload>(plan.workload) && plan.suite != SuiteChoice::off;
}

void list_suites(Plans& plans) {
  Plans none;
  list_suites(plans, none);
}

void list_suites(Plans& base, Plans& head) {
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
  std::array<Plans, 2> listed;
  {
    SuiteLister lister;
    for (CommandSides& sides : commands) list_both(lister, sides);
  }
  const std::set<std::string> shared = shared_names(commands);
  for (const CommandSides& sides : commands) {
    for (int side = 0; side < 2; ++side) add_plans(sides[side], shared, listed[side]);
  }
  base = std::move(listed[0]);
  head = std::move(listed[1]);
}

bool warn_of_harness(const CasePlan& plan, Case& measured, Progress& progress) {
  if (!may_be_suite(plan)) return false;
  const auto found = find_harness(plan);
  if (!found || !runs_benchmarks(*found)) return false;
  std::string note = harness_note(
      found->harness->name, fmt::format("slowdiff could not list them, and --suite {} says why",
                                        name_of(found->harness->choice)));
  progress.say_once(note);
  measured.notes.push_back(std::move(note));
  return true;
}

}  // namespace slowdiff
