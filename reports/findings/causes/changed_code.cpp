#include "reports/findings/causes/changed_code.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "reports/findings/causes/causes.hpp"
#include "reports/findings/causes/code_diff.hpp"
#include "reports/findings/causes/hunk.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t most_listed = 3;
constexpr std::size_t longest_quote = 70, shortest_quote = 24;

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
    const double probed = std::max(figure(profile.totals, "cpu_seconds"), sums[Spent::python]);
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

// The slower side's seconds less the faster side's, with the error of sampling.
struct Gain {
  double seconds = 0, variance = 0;

  void add(double amount, double samples) {
    seconds += amount;
    variance += amount * amount / samples;
  }
  bool reaches(double least) const {
    return seconds >= least && seconds >= likely_errors * std::sqrt(variance);
  }
};

// The slower side's time under some lines of a function.
struct Lines {
  std::map<Place, double> places;
  std::map<std::string, double> leaves;  // "" is the function itself
};

struct FunctionGain {
  const CodeDiff::Function* function = nullptr;  // of the slower side, if it was sampled there
  Gain inclusive, on_changes;
  Lines all, changed;
  double seconds = 0, seconds_by_height = 0;  // of the slower side

  // How many calls lie between it and the leaf.
  double height() const { return seconds_by_height / seconds; }
};

template <class Key>
Key heaviest(const std::map<Key, double>& seconds) {
  return std::ranges::max_element(seconds, {}, [](const auto& one) { return one.second; })->first;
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

class Join {
 public:
  Join(const ProbedChange& change, const CodeDiff& diff, bool python)
      : change_(change), diff_(diff), python_(python), slow_side_(change.sign > 0 ? 1 : 0) {
    const bool with_waits = change.waiting >= majority * change.seconds;
    const std::array profiles{&profile_of(change.base), &profile_of(change.head)};
    for (int side = 0; side < 2 && (python ? change.python : change.native); ++side) {
      const Scales scales = scales_of(*profiles[side], side == 0 ? change.base_use : change.head_use,
                                      python, with_waits);
      for (const PlacedStack& stack : profiles[side]->placed) {
        const auto scale = scales.find(stack.spent);
        if (scale != scales.end() && scale->second > 0) add(side, stack, scale->second);
      }
    }
    // The waits of several threads overlap, and so add up to more than the change.
    whole_ = std::max(change.seconds * change.running_share(), python && with_waits ? 0 : all_);
  }

  // The deepest function of both sides whose changed statements hold half of the change.
  std::optional<Finding> by_statement() const {
    const FunctionGain* gain = deepest([&](const FunctionGain& one) {
      return !one.changed.places.empty() && one.on_changes.reaches(majority * whole_);
    });
    if (gain == nullptr) return std::nullopt;
    return describe(*gain, gain->changed, gain->on_changes.seconds,
                    change_.sign > 0 ? "now runs" : "no longer runs");
  }

  // Else the deepest changed or new function that holds as much.
  std::optional<Finding> by_function() const {
    const FunctionGain* gain = deepest([](const FunctionGain& one) {
      // Any edit changes a module, and all of a script's time lies under one.
      return one.function->is_changed && (one.function->id.second != "<module>" || one.height() < 1);
    });
    if (gain == nullptr) return std::nullopt;
    const char* fate = !gain->function->is_new ? "changed, and the time is at"
                       : change_.sign > 0      ? "is new, and the time is at"
                                               : "is gone, and the time was at";
    return describe(*gain, gain->all, gain->inclusive.seconds, fate);
  }

  std::vector<Place> sampled_changes() const {
    std::vector<const FunctionGain*> changed;
    for (const auto& [id, gain] : gains_) {
      if (gain.function != nullptr && gain.function->is_changed) changed.push_back(&gain);
    }
    std::ranges::stable_sort(changed, std::greater{}, &FunctionGain::seconds);
    std::vector<Place> places;
    for (const FunctionGain* gain : changed) {
      if (places.size() < most_listed) places.push_back(heaviest(gain->all.places));
    }
    return places;
  }

 private:
  void add(int side, const PlacedStack& stack, double scale) {
    const bool is_slow = side == slow_side_;
    const double seconds = stack.amount * scale, gain = is_slow ? seconds : -seconds;
    all_ += gain;
    // A recursive function counts once, at its deepest frame.
    std::set<CodeDiff::FunctionId> seen, seen_changed;
    double height = 0;
    for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame, ++height) {
      const CodeDiff::Line line = diff_.at(side, frame->source, frame->place.line);
      if (line.function == nullptr) continue;
      const CodeDiff::FunctionId& id = line.function->id;
      FunctionGain& function = gains_[id];
      const auto note = [&](Lines& lines, int number) {
        lines.places[{python_ ? id.second : frame->place.function, frame->place.file, number}] +=
            seconds;
        lines.leaves[leaf_under(stack, *frame)] += seconds;
      };
      if (line.changed_at > 0 && seen_changed.insert(id).second) {
        function.on_changes.add(gain, stack.samples);
        if (is_slow) note(function.changed, line.changed_at);
      }
      if (!seen.insert(id).second) continue;
      function.inclusive.add(gain, stack.samples);
      if (!is_slow) continue;
      function.function = line.function;
      function.seconds += seconds;
      function.seconds_by_height += seconds * height;
      note(function.all, frame->place.line);
    }
  }

  const FunctionGain* deepest(const auto& qualifies) const {
    const FunctionGain* best = nullptr;
    for (const auto& [id, gain] : gains_) {
      if (gain.function == nullptr || !gain.inclusive.reaches(majority * whole_)) continue;
      if (qualifies(gain) && (best == nullptr || gain.height() < best->height())) best = &gain;
    }
    return best;
  }

  Finding describe(const FunctionGain& gain, const Lines& lines, double seconds,
                   const std::string& words) const {
    const Place place = heaviest(lines.places);
    std::string leaf = heaviest(lines.leaves);
    if (python_ && leaf.empty()) leaf = native_part(change_.native);
    Finding found{.kind = FindingKind::changed_code, .source = place};
    found.with("function", place.function).with("file", place.file).with("line", place.line);
    found.with("leaf", leaf.empty() ? place.function : leaf);
    const std::string start = place.in_words() + " " + words + " ";
    const std::string end = leaf.empty() ? "" : ", most in " + leaf;

    const SampledSources &base = profile_of(change_.base).sources,
                         &head = profile_of(change_.head).sources;
    const int file = gain.function->id.first;
    std::string quote = "that line";
    if (head.may_be_quoted) {
      const std::string text(trim((slow_side_ == 1 ? head : base).files[file]->lines[place.line - 1]));
      const std::size_t used = std::min(start.size() + end.size() + 2, longest_cause);
      const std::size_t room = std::clamp(longest_cause - used, shortest_quote, longest_quote);
      quote = "\"" + shorten(printable(text), room) + "\"";
      found.with("text", text);
      found.with("hunk", hunk_near(*base.files[file], *head.files[file], slow_side_ == 1, place.line));
    }
    found.message = start + quote + end;
    return change_.charge(found, change_.seconds * std::min(1.0, seconds / whole_));
  }

  const ProbedChange& change_;
  const CodeDiff& diff_;
  bool python_;
  int slow_side_;
  double all_ = 0, whole_ = 0;
  std::map<CodeDiff::FunctionId, FunctionGain> gains_;
};

}  // namespace

ChangedCode changed_code(const ProbedChange& change) {
  const SampledSources &base = profile_of(change.base).sources,
                       &head = profile_of(change.head).sources;
  if (!change.decided || head.files.empty() || base.files.size() != head.files.size()) return {};
  const CodeDiff diff(base, head);
  // An extension's code lies deeper than the Python that calls it.
  const std::array joins{Join(change, diff, false), Join(change, diff, true)};
  for (const Join& join : joins) {
    if (auto found = join.by_statement()) return {std::move(found)};
  }
  for (const Join& join : joins) {
    if (auto found = join.by_function()) return {std::move(found)};
  }
  std::vector<Place> sampled = joins[0].sampled_changes();
  return {.sampled = sampled.empty() ? joins[1].sampled_changes() : sampled};
}

}  // namespace slowdiff
