#include <fmt/core.h>

#include <algorithm>

#include "reports/findings/causes/causes.hpp"
#include "reports/findings/causes/stack_changes.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t most_functions = 3;

// A file without symbols has one frame for all of its code, such as "[libz]".
std::string spoken(const StackChanges& stacks, const std::string& function) {
  if (function.starts_with('[') && function.ends_with(']')) {
    return "code without symbols in " + function.substr(1, function.size() - 2);
  }
  const std::string library = stacks.library_of(function);
  return library.empty() ? function : fmt::format("{} in {}", function, library_name(library));
}

std::string times_text(const SampledTime& time) {
  const auto text = [](double seconds) { return seconds > 0 ? format_seconds(seconds) : "0"; };
  return fmt::format("{} -> {} per call", text(time.base), text(time.head));
}

Finding start_finding(const StackChanges& stacks, const std::string& name,
                      const SampledTime& time) {
  Finding found{.message = spoken(stacks, name)};
  found.evidence.set("function", name)
      .set("base_seconds", time.base)
      .set("head_seconds", time.head);
  const std::string library = stacks.library_of(name);
  if (!library.empty()) found.evidence.set("library", library_name(library));
  return found;
}

bool is_backed(const TimeChange& change, const StackChanges& stacks, const SampledTime& time) {
  if (change.decided) return stacks.certainty(time) >= 2.5;
  return stacks.certainty_of_share(time) >= 5 && change.factor(time.base, time.head) >= 3;
}

Finding own_time(const StackChanges& stacks, const std::string& name) {
  const FunctionTime& function = stacks.functions().at(name);
  Finding found = start_finding(stacks, name, function.own);
  const std::string caller = stacks.main_part(function.callers, function.own);
  if (!caller.empty() && caller != name && !caller.starts_with('[') && !caller.starts_with('<')) {
    if (caller != "main" && caller != "stmt (<stmt>)") found.message += ", called from " + caller;
    found.evidence.set("caller", caller);
  }
  found.message += ": " + times_text(function.own);
  const std::string callee = stacks.main_part(function.runtime_calls, function.own);
  if (!callee.empty() && callee != plt_frame) {
    found.message += ", mostly in " + (callee.starts_with('[') ? spoken(stacks, callee) : callee);
    found.evidence.set("callee", callee);
  }
  return found;
}

// Where no function stands out, the one that calls them all is the place to look.
std::optional<Finding> spread_time(const TimeChange& change, const StackChanges& stacks,
                                   const std::vector<std::string>& names) {
  auto [caller, time] = stacks.common_caller();
  if (!change.decided || names.empty() || stacks.growth(stacks.all()) <= 0) return std::nullopt;
  Finding found;
  if (caller.empty()) {
    time = stacks.all();
    found = start_finding(stacks, names[0], stacks.functions().at(names[0]).own);
    found.message = "many functions";
  } else {
    found = start_finding(stacks, caller, time);
    found.message += " and what it calls";
  }
  if (stacks.certainty(time) < 2.5) return std::nullopt;
  found.message += fmt::format(": {}, most in ", times_text(time));
  Value listed = Value::array();
  for (std::size_t i = 0; i < std::min<std::size_t>(names.size(), 2); ++i) {
    found.message += (i ? " and " : "") + names[i];
    listed.push(names[i]);
  }
  found.evidence.set("spread_over", std::move(listed));
  const double part =
      change.user * std::min(1.0, stacks.growth(time) / stacks.growth(stacks.all()));
  return change.finding("hot_function", found.message, part, std::move(found.evidence));
}

bool is_extension(const std::string& library) {
  return !library.empty() && !library.starts_with("library.libpython");
}

// What lies under a Python function, as in ", mostly in libtorch".
void add_native_part(const TimeChange& change, Finding& found) {
  const StackChanges native(change, StackChanges::Language::native);
  if (!native || native.growth(native.all()) <= 0) return;
  std::string function = native.main_part(native.own_times(), native.all());
  // An extension's work is often spread over the interpreter's functions that it calls.
  const std::string caller = native.common_caller().first;
  if (!is_extension(native.library_of(function)) && is_extension(native.library_of(caller))) {
    function = caller;
  }
  const std::string library = native.main_part(native.libraries(), native.all());
  if (!function.empty() && !is_interpreter_loop(function)) {
    found.message += ", mostly in " + spoken(native, function);
    found.evidence.set("callee", function);
  } else if (is_extension(library)) {
    found.message += ", mostly in " + library_name(library);
  }
}

// Counters of the whole call tell more work from the same work done worse.
void add_hardware_counters(const TimeChange& change, Finding& found) {
  const Figures& base = profile_of(change.base).totals;
  const Figures& head = profile_of(change.head).totals;
  for (const std::string name : {"instructions", "cycles", "cache_misses", "branch_misses"}) {
    if (!base.contains(name) || !head.contains(name)) continue;
    const double before = base.at(name);
    const double after = head.at(name);
    found.evidence.set("base_" + name, before).set("head_" + name, after);
    // A miss costs a few nanoseconds at least, so a few more of them explain nothing.
    const bool weighty = change.growth(before, after) * 10e-9 > least_share * change.user;
    if (name == "cycles" || !weighty || change.factor(before, after) < 1.5) continue;
    std::string words = name;
    std::replace(words.begin(), words.end(), '_', ' ');
    found.message +=
        fmt::format(" ({}: {} -> {})", words, format_count(before), format_count(after));
  }
}

}  // namespace

std::vector<Finding> function_causes(const TimeChange& change) {
  if (change.user < least_share * change.seconds) return {};
  // Python's samples miss other processes, and threads that run no Python.
  const StackChanges interpreted(change, StackChanges::Language::python);
  const StackChanges native(change, StackChanges::Language::native);
  const bool python =
      interpreted && (!native || interpreted.growth(interpreted.all()) > 0.4 * change.user);
  const StackChanges& stacks = python ? interpreted : native;
  if (!stacks) return {};

  const SampledByName times = stacks.own_times();
  const std::vector<std::string> names = stacks.ranked(times);
  std::vector<std::string> backed;
  double backed_growth = 0;
  for (const std::string& name : names) {
    if (!is_backed(change, stacks, times.at(name))) continue;
    backed.push_back(name);
    backed_growth += stacks.growth(times.at(name));
  }
  // A function that took another's place grew by more than the whole did.
  const double whole = std::max(backed_growth, stacks.growth(stacks.all()));

  std::vector<Finding> findings;
  double named = 0;
  for (const std::string& name : backed) {
    const double share = stacks.growth(times.at(name)) / whole;
    const double part = change.user * share;
    if (part < least_share * change.seconds || findings.size() == most_functions) break;
    Finding found = own_time(stacks, name);
    if (python && share > 0.6) add_native_part(change, found);
    if (share > 0.6) add_hardware_counters(change, found);
    findings.push_back(change.finding("hot_function", found.message, part, found.evidence));
    named += share;
  }
  if (named < 0.6) {
    std::optional<Finding> spread = spread_time(change, stacks, names);
    if (spread && *spread->share >= least_share) findings.push_back(std::move(*spread));
  }
  return findings;
}

}  // namespace slowdiff
