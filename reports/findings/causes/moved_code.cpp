#include "reports/findings/causes/moved_code.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reports/findings/causes/timed_stacks.hpp"

namespace slowdiff {
namespace {

// A loop of one cycle can take two where it straddles a boundary. More than that is more work.
constexpr double largest_layout_factor = 2.5;
constexpr double instruction_tolerance = 1.03;  // of counts that are sampled

struct MovedFunction {
  std::string name;
  std::int64_t bytes = 0;
};

// The function whose time grew most, among those that moved; if all that was sampled is the same.
std::optional<MovedFunction> hottest_moved(const ProbedChange& change) {
  const Profile &base = profile_of(change.base), &head = profile_of(change.head);
  if (!head.machine_code || !change.decided || !change.native || change.python ||
      change.user < dominant_share * change.seconds ||
      change.factor(change.base_use.wall, change.head_use.wall) > largest_layout_factor) {
    return std::nullopt;
  }
  if (base.totals.contains("instructions") && head.totals.contains("instructions") &&
      change.factor(base.totals.at("instructions"), head.totals.at("instructions")) >
          instruction_tolerance) {
    return std::nullopt;
  }
  const MachineCodeDiff& code = *head.machine_code;
  std::map<std::string, double> moved;  // the slower side's time in each
  double seconds = 0;
  for (const PlacedStack& stack : profile_of(change.slow()).placed) {
    if (stack.spent != Spent::user) continue;
    seconds += stack.amount;
    const std::string* innermost = nullptr;
    for (const PlacedFrame& frame : stack.frames) {
      const std::string& name = frame.place.function;
      if (code.changed.contains(name)) return std::nullopt;
      if (code.same.contains(name)) innermost = &name;
    }
    if (innermost != nullptr && code.same.at(*innermost) != 0) moved[*innermost] += stack.amount;
  }
  const double slowdown = 1 - 1 / change.factor(change.base_use.wall, change.head_use.wall);
  if (moved.empty() || total(moved) < slowdown * seconds) return std::nullopt;
  for (const std::string& name : change.native.ranked(change.native.own_times())) {
    if (figure(moved, name) >= least_share * total(moved))
      return MovedFunction{name, code.same.at(name)};
  }
  const std::string name = heaviest(moved);
  return MovedFunction{name, code.same.at(name)};
}

}  // namespace

std::optional<Finding> only_moved(const ProbedChange& change) {
  const std::optional<MovedFunction> moved = hottest_moved(change);
  if (!moved || !profile_of(change.head).machine_code->changed.empty()) return std::nullopt;
  Finding found{.kind = FindingKind::layout, .source = change.nearest.of_function(moved->name)};
  if (!lies_in(found.source, moved->name)) found.source = Place{moved->name};
  found.message =
      fmt::format("the same instructions only moved: {} lies {} bytes {}", found.source->in_words(),
                  std::abs(moved->bytes), moved->bytes > 0 ? "later" : "earlier");
  found.with("function", moved->name).with("moved_bytes", static_cast<double>(moved->bytes));
  return change.charge(found, change.user);
}

std::optional<std::string> moved_code_note(const ProbedChange& change) {
  const std::optional<MovedFunction> moved = hottest_moved(change);
  if (!moved || profile_of(change.head).machine_code->changed.empty()) return std::nullopt;
  return fmt::format(
      "the sampled functions have the same instructions, and {} moved by {} bytes; but {} changed",
      moved->name, std::abs(moved->bytes), *profile_of(change.head).machine_code->changed.begin());
}

}  // namespace slowdiff
