#include "reports/findings/causes/timed_stacks.hpp"

#include <algorithm>
#include <cmath>

namespace slowdiff {
namespace {

// What turns the amount of each kind of sample into seconds of the timed pass. Kinds that would
// count the same time again are absent.
using Scales = std::map<Spent, double>;

Scales scales_of(const Profile& profile, const TimeUse& use, bool python, bool with_waits) {
  std::map<Spent, double> sums;
  for (const PlacedStack& stack : profile.placed) sums[stack.spent] += stack.amount;
  if (python && with_waits && sums[Spent::python_wall] > 0) {
    const double probed = std::max(use.wall, figure(profile.totals, "wall_seconds"));
    return {{Spent::python_wall, use.wall / probed}};
  }
  const double cpu = use.cpu.value_or(use.wall);
  if (python) {
    const double probed = probed_python_seconds(profile, sums[Spent::python]);
    return {{Spent::python, probed > 0 ? cpu / probed : 1}};
  }
  const double kernel = use.kernel.value_or(0);
  const double in_calls =
      sums[Spent::page_fault] > 0 ? std::min(kernel, sums[Spent::syscall]) : kernel;
  Scales scales{{Spent::user, cpu - kernel},
                {Spent::syscall, in_calls},
                {Spent::page_fault, kernel - in_calls},
                {Spent::wait, std::clamp(use.wall - cpu, 0.0, sums[Spent::wait])}};
  for (auto& [spent, scale] : scales) scale = sums[spent] > 0 ? scale / sums[spent] : 0;
  return scales;
}

}  // namespace

void Gain::add(double amount, double samples) {
  seconds += amount;
  variance += amount * amount / samples;
}

bool Gain::reaches(double least) const {
  return seconds >= least && seconds >= likely_errors * std::sqrt(variance);
}

TimedStacks::TimedStacks(const ProbedChange& change, StackChanges::Language language) {
  const bool python = language == StackChanges::Language::python;
  const bool with_waits = change.waiting >= majority * change.seconds;
  double all = 0;
  for (int side = 0; side < 2 && (python ? change.python : change.native); ++side) {
    const Profile& profile = profile_of(side == 0 ? change.base : change.head);
    const Scales scales =
        scales_of(profile, side == 0 ? change.base_use : change.head_use, python, with_waits);
    for (const PlacedStack& stack : profile.placed) {
      const auto scale = scales.find(stack.spent);
      if (scale == scales.end() || scale->second <= 0) continue;
      const double seconds = stack.amount * scale->second;
      entries_.push_back({&stack, side, change.sign * (side == 0 ? -seconds : seconds)});
      all += entries_.back().gain;
    }
  }
  // The waits of several threads overlap, and so add up to more than the change.
  whole_ = std::max(change.seconds * change.running_share(), python && with_waits ? 0 : all);
}

TimedStacks::TimedStacks(const TimeChange& change, Spent spent) : whole_(change.seconds) {
  for (const int side : {0, 1}) {
    for (const PlacedStack& stack : profile_of(side == 0 ? change.base : change.head).placed) {
      if (stack.spent != spent) continue;
      entries_.push_back({&stack, side, change.sign * (side == 0 ? -stack.amount : stack.amount)});
    }
  }
}

// A function of the user's says more than the allocator or the standard library under it, and a
// comprehension is part of its function.
std::string leaf_under(const PlacedStack& stack, const PlacedFrame& caller) {
  std::string runtime = stack.syscall;
  for (const PlacedFrame* frame = &stack.frames.back(); frame != &caller; --frame) {
    const std::string& name = frame->place.function;
    if (name == caller.place.function || (is_python(stack.spent) && name.ends_with('>'))) continue;
    if (frame->is_users) return name;
    if (stack.syscall.empty()) runtime = name;
  }
  return runtime;
}

}  // namespace slowdiff
