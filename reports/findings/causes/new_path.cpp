// Where no changed line explains it, the call at which the slower side's stacks part from the
// faster side's often does: a cache that now misses, or a fallback that is now taken.

#include <fmt/core.h>

#include <set>

#include "reports/findings/causes/causes.hpp"
#include "reports/findings/causes/timed_stacks.hpp"

namespace slowdiff {
namespace {

constexpr double new_factor = 6;  // beyond what more of the same work would give a function
// The callers of a path that is far slower are many times as slow too, and are not where it parts.
constexpr double wholly_new_factor = 25;

struct Callee {
  Gain gain;
  double fast = 0, slow = 0, slow_by_height = 0;
  std::map<Place, double> callers;
  std::map<std::string, double> leaves;

  double height() const { return slow_by_height / slow; }
};

std::map<std::string, Callee> callees_in(const TimedStacks& stacks) {
  std::map<std::string, Callee> callees;
  for (const auto& [stack, side, gain] : stacks.entries()) {
    std::set<std::string> seen;
    const PlacedFrame* caller = nullptr;
    for (const PlacedFrame& frame : stack->frames) {
      if (!frame.is_users || frame.place.function.starts_with('<')) continue;
      if (seen.insert(frame.place.function).second) {
        Callee& callee = callees[frame.place.function];
        callee.gain.add(gain, stack->samples);
        (gain > 0 ? callee.slow : callee.fast) += std::abs(gain);
        if (gain > 0) {
          callee.slow_by_height += gain * static_cast<double>(&stack->frames.back() - &frame);
          callee.callers[caller != nullptr ? caller->place : Place{}] += gain;
          callee.leaves[leaf_under(*stack, frame)] += gain;
        }
      }
      caller = &frame;
    }
  }
  return callees;
}

std::optional<Finding> new_path_in(const ProbedChange& change, const TimedStacks& stacks,
                                   double factor) {
  const std::map<std::string, Callee> callees = callees_in(stacks);
  const auto is_new = [&](const Callee& one) { return one.slow > factor * one.fast; };
  const std::pair<const std::string, Callee>*outermost = nullptr, *deepest = nullptr;
  for (const auto& entry : callees) {
    const Callee& callee = entry.second;
    if (!is_new(callee) || !callee.gain.reaches(majority * stacks.whole())) continue;
    if (outermost == nullptr || callee.height() > outermost->second.height()) outermost = &entry;
    if (deepest == nullptr || callee.height() < deepest->second.height()) deepest = &entry;
  }
  if (outermost == nullptr) return std::nullopt;
  const auto& [name, callee] = *outermost;
  const Place caller = heaviest(callee.callers);
  if (caller.function.empty() || caller.file.starts_with('<')) return std::nullopt;
  // Time that the caller spent itself before, as with other inlining, makes no new path.
  if (callees.at(caller.function).gain.seconds < majority * callee.gain.seconds)
    return std::nullopt;

  const auto [base, head] =
      change.sign > 0 ? std::pair(callee.fast, callee.slow) : std::pair(callee.slow, callee.fast);
  Finding found{.kind = FindingKind::many_functions, .source = caller};
  found.message =
      fmt::format("{} calls {}: {} per call", caller.in_words(), name, times_text(base, head));
  found.with("function", name).with("caller", caller.function).with_sides("seconds", base, head);
  const std::string inner = deepest != outermost ? deepest->first : heaviest(callee.leaves);
  if (!inner.empty()) {
    found.with("spread_over", Value::array().push(inner)).is_spread = true;
    found.message += ", most in " + inner;
  }
  return change.charge(found, change.seconds * callee.gain.seconds / stacks.whole());
}

}  // namespace

std::optional<Finding> new_path_cause(const ProbedChange& change) {
  if (!change.decided || change.user < majority * change.seconds) return std::nullopt;
  using Language = StackChanges::Language;
  const TimedStacks stacks(change, change.python ? Language::python : Language::native);
  const std::optional<Finding> found = new_path_in(change, stacks, wholly_new_factor);
  return found ? found : new_path_in(change, stacks, new_factor);
}

}  // namespace slowdiff
