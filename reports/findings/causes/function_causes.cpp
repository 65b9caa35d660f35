#include <fmt/core.h>

#include <algorithm>

#include "reports/findings/causes/causes.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t most_functions = 3;
constexpr double unmistakable_factor = 3;   // a busy machine does not do this to one function alone
constexpr double least_python_share = 0.4;  // its samples miss other processes, and native threads
constexpr double miss_seconds = 10e-9;      // so a few more misses explain nothing

void add_if_room(Finding& found, const std::string& detail) {
  if (found.message.size() + detail.size() <= longest_cause) found.message += detail;
}

// A file without symbols has one frame for all of its code, such as "[libz]".
std::string spoken(const StackChanges& stacks, const std::string& function) {
  if (function.starts_with('[') && function.ends_with(']')) {
    return "code without symbols in " + function.substr(1, function.size() - 2);
  }
  const std::string library = stacks.library_of(function);
  return library.empty() ? function : fmt::format("{} in {}", function, library_name(library));
}

Finding start_finding(const ProbedChange& change, const StackChanges& stacks,
                      const std::string& name, const SampledTime& time) {
  Finding found{.kind = FindingKind::hot_function, .source = change.nearest.of_function(name)};
  const bool has_line = lies_in(found.source, name) && found.source->line > 0;
  found.message = has_line ? found.source->in_words() : spoken(stacks, name);
  found.with("function", name).with_sides("seconds", time.base, time.head);
  const std::string library = stacks.library_of(name);
  return library.empty() ? found : found.with("library", library_name(library));
}

bool is_backed(const TimeChange& change, const StackChanges& stacks, const SampledTime& time) {
  if (change.decided) return stacks.certainty(time) >= likely_errors;
  return stacks.certainty_of_share(time) >= certain_errors &&
         change.factor(time.base, time.head) >= unmistakable_factor;
}

Finding own_time(const ProbedChange& change, const StackChanges& stacks, const std::string& name) {
  const FunctionTime& function = stacks.functions().at(name);
  Finding found = start_finding(change, stacks, name, function.own);
  const bool is_own = !found.source || lies_in(found.source, name);
  const std::string caller = stacks.main_part(function.callers, function.own);
  if (!caller.empty() && caller != name && !caller.starts_with('[') && !caller.starts_with('<')) {
    found.with("caller", caller);
    const std::string called = ", called from " + caller;
    const bool fits = found.message.size() + called.size() <= longest_cause / 2 + 20;
    if (is_own && fits && caller != "main" && caller != "stmt (<stmt>)") found.message += called;
  }
  if (!is_own) add_source(found, found.source);
  found.message += ": " + times_text(function.own.base, function.own.head) + " per call";
  const std::string callee = stacks.main_part(function.runtime_calls, function.own);
  if (!callee.empty() && callee != plt_frame) {
    const bool imports = contains(callee, "(<frozen importlib");
    found.message += ", mostly in " + (imports                   ? "importing"
                                       : callee.starts_with('[') ? spoken(stacks, callee)
                                                                 : callee);
    found.with("callee", callee);
  }
  return found;
}

// A function that one side has inlined is sampled there under its caller's name. So where only one
// side has it, and the caller's own time makes up for much of that, the two count as one. Returns
// the functions that were merged, by their callers.
std::map<std::string, std::string> merge_inlined(const StackChanges& stacks, SampledByName& times) {
  std::map<std::string, std::string> merged;
  for (const auto& [name, function] : stacks.functions()) {
    const SampledTime& own = function.own;
    if ((own.base > 0) == (own.head > 0) || function.callers.size() != 1) continue;
    const std::string& caller = function.callers.begin()->first;
    if (!times.contains(caller) || !times.contains(name)) continue;
    const SampledTime outer = times.at(caller), inner = times.at(name);
    const double made_up = (outer.base - outer.head) / (own.head - own.base);
    if (made_up < telling_share || std::abs(stacks.certainty(outer)) < certain_errors) continue;
    times[caller] = {outer.base + inner.base, outer.head + inner.head};
    times.erase(name);
    merged[caller] = name;
  }
  return merged;
}

Finding with_inlined(const ProbedChange& change, const StackChanges& stacks,
                     const std::string& caller, const std::string& callee,
                     const SampledTime& time) {
  Finding found = start_finding(change, stacks, caller, time);
  if (!found.source) found.source = Place{caller};
  const bool is_heads = stacks.functions().at(callee).own.head > 0;
  found.message += fmt::format(" with {}: {} per call; the {} has inlined that, or does its work", callee,
                               times_text(time.base, time.head), is_heads ? "base" : "head");
  return found.with("inlined", callee);
}

// Where no function stands out, the one that calls them all is the place to look.
std::optional<Finding> spread_time(const ProbedChange& change, const StackChanges& stacks,
                                   const std::vector<std::string>& names) {
  auto [caller, time] = stacks.common_caller();
  if (!change.decided || names.empty() || stacks.growth(stacks.all()) <= 0) return std::nullopt;
  Finding found;
  if (caller.empty()) {
    time = stacks.all();
    found = start_finding(change, stacks, names[0], stacks.functions().at(names[0]).own);
    found.message = "many functions";
  } else {
    found = start_finding(change, stacks, caller, time);
    found.message += " and what it calls";
  }
  if (stacks.certainty(time) < likely_errors) return std::nullopt;
  found.message += fmt::format(": {} per call, most in ", times_text(time.base, time.head));
  Value listed = Value::array();
  for (std::size_t i = 0; i < std::min<std::size_t>(names.size(), 2); ++i) {
    if (i == 0 || found.message.size() + names[i].size() + 5 <= longest_cause)
      found.message += (i ? " and " : "") + names[i];
    listed.push(names[i]);
  }
  found.kind = FindingKind::many_functions;
  found.with("spread_over", std::move(listed)).is_spread = true;
  const double part =
      change.user * std::min(1.0, stacks.growth(time) / stacks.growth(stacks.all()));
  return change.charge(found, part);
}

bool is_extension(const std::string& library) {
  return !library.empty() && !library.starts_with("library.libpython") && !is_runtime("", library);
}

std::string native_function(const StackChanges& native) {
  if (!native || native.growth(native.all()) <= 0) return "";
  std::string function = native.main_part(native.own_times(), native.all());
  // An extension's work is often spread over the interpreter's functions that it calls.
  const std::string caller = native.common_caller().first;
  if (!is_extension(native.library_of(function)) && is_extension(native.library_of(caller))) {
    function = caller;
  }
  return is_interpreter_loop(function) ? "" : function;
}

// What lies under a Python function, as in ", mostly in libtorch".
void add_native_part(const StackChanges& native, Finding& found) {
  const std::string part = native_part(native), function = native_function(native);
  if (!part.empty()) found.message += ", mostly in " + part;
  if (!function.empty()) found.with("callee", function);
}

// Counters of the whole call tell more work from the same work done worse.
void add_hardware_counters(const TimeChange& change, Finding& found) {
  const Figures& base = profile_of(change.base).totals;
  const Figures& head = profile_of(change.head).totals;
  for (const std::string name : {"instructions", "cycles", "cache_misses", "branch_misses"}) {
    if (!base.contains(name) || !head.contains(name)) continue;
    const double before = base.at(name), after = head.at(name);
    found.with_sides(name, before, after);
    const bool weighty = change.growth(before, after) * miss_seconds > least_share * change.user;
    if (name == "cycles" || !weighty || change.factor(before, after) < clear_factor) continue;
    std::string words = name;
    std::ranges::replace(words, '_', ' ');
    add_if_room(found, fmt::format(" ({}: {})", words, counts_text(before, after)));
  }
}

}  // namespace

std::string native_part(const StackChanges& native) {
  const std::string function = native_function(native);
  if (!function.empty()) return spoken(native, function);
  const std::string library = native ? native.main_part(native.libraries(), native.all()) : "";
  return is_extension(library) && native.growth(native.all()) > 0 ? library_name(library) : "";
}

std::vector<Finding> function_causes(const ProbedChange& change) {
  if (change.user < least_share * change.seconds) return {};
  const double in_python = change.python.growth(change.python.all());
  const bool python =
      change.python && (!change.native || in_python > least_python_share * change.user);
  const StackChanges& stacks = python ? change.python : change.native;
  if (!stacks) return {};

  SampledByName times = stacks.own_times();
  const auto inlined = python ? std::map<std::string, std::string>() : merge_inlined(stacks, times);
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
    Finding found = inlined.contains(name)
                        ? with_inlined(change, stacks, name, inlined.at(name), times.at(name))
                        : own_time(change, stacks, name);
    if (python && share > enough_share) add_native_part(change.native, found);
    if (share > enough_share) add_hardware_counters(change, found);
    findings.push_back(change.charge(found, part));
    named += share;
  }
  if (named < enough_share) {
    std::optional<Finding> spread = spread_time(change, stacks, names);
    if (spread && *spread->share >= least_share) findings.push_back(std::move(*spread));
  }
  return findings;
}

}  // namespace slowdiff
