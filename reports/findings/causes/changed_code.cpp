#include "reports/findings/causes/changed_code.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "reports/findings/causes/causes.hpp"
#include "reports/findings/causes/changed_build.hpp"
#include "reports/findings/causes/code_diff.hpp"
#include "reports/findings/causes/edits.hpp"
#include "reports/findings/causes/hunk.hpp"
#include "reports/findings/causes/moved_code.hpp"
#include "reports/findings/causes/timed_stacks.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t most_listed = 3;
// Among more changed definitions, one leads to any function by way of others.
constexpr std::size_t most_followed_definitions = 5;
constexpr std::size_t shortest_quote = 24;

// The slower side's time under some lines of a function.
struct Lines {
  std::map<Place, double> places;
  std::map<std::string, double> leaves;   // "" is the function itself
  std::map<std::string, double> callees;  // without their qualifiers; likewise
};

struct FunctionGain {
  const CodeDiff::Function* function = nullptr;    // of the slower side, if it was sampled there
  Gain inclusive, on_changes, on_deepest_changes;  // the last: with no changed line under them
  Lines all, changed;
  double seconds = 0, seconds_by_height = 0;  // of the slower side
  bool ran_on_the_faster_side = false;
  std::set<std::string> sampled_branches{""};  // on either side

  bool makes_a_new_call() const { return function->new_tokens.contains(heaviest(changed.callees)); }
  bool rewords_a_call() const {
    return function->tokens.contains(heaviest(changed.callees)) && !makes_a_new_call();
  }
  // How many calls lie between it and the leaf.
  double height() const { return seconds_by_height / seconds; }
};

class Join {
 public:
  // `native_part` lies under a leaf of Python's.
  Join(const TimeChange& change, const CodeDiff& diff, const TimedStacks& stacks,
       std::string native_part = "")
      : change_(change),
        diff_(diff),
        native_part_(std::move(native_part)),
        slow_side_(change.sign > 0 ? 1 : 0) {
    for (const auto& [stack, side, gain] : stacks.entries())
      (side == slow_side_ ? slow_leaves_ : fast_leaves_)[leaf_of(*stack)] += std::abs(gain);
    for (const auto& [stack, side, gain] : stacks.entries()) add(side, *stack, gain);
    whole_ = stacks.whole();
  }

  // The deepest function of both sides whose changed statements hold that share of the change.
  std::optional<Finding> by_statement(double share) const {
    const auto holds_it = [&](const FunctionGain& one) {
      return !one.changed.places.empty() && one.on_changes.reaches(share * whole_);
    };
    const FunctionGain* gain = deepest(share, holds_it);
    if (gain == nullptr) return std::nullopt;
    // A call that was only reworded costs nothing, if what is new is the call to its function.
    const FunctionGain* caller = deepest(share, [&](const FunctionGain& one) {
      return &one != gain && holds_it(one) && one.makes_a_new_call();
    });
    if (caller != nullptr && !gain->ran_on_the_faster_side &&
        (gain->rewords_a_call() || replaces_an_assignment(*gain))) {
      gain = caller;
    }
    return at_statement(*gain);
  }

  // The same edit may have been made in many functions, none of which holds much by itself.
  std::optional<Finding> by_statements_together() const {
    if (!on_any_change_.reaches(majority * whole_)) return std::nullopt;
    const FunctionGain* largest = nullptr;
    for (const auto& [id, gain] : gains_) {
      if (gain.changed.places.empty() || !gain.on_deepest_changes.reaches(least_share * whole_) ||
          !gain.inclusive.reaches(least_share * whole_)) {
        continue;
      }
      if (largest == nullptr ||
          gain.on_deepest_changes.seconds > largest->on_deepest_changes.seconds) {
        largest = &gain;
      }
    }
    return largest != nullptr ? std::optional(at_statement(*largest)) : std::nullopt;
  }

  // Threads that spin or stall beside a new line add far more CPU time than the change is long.
  double telling_majority() const {
    return std::clamp(majority * change_.seconds / whole_, least_share, majority);
  }

  // The deepest changed or new function that holds half of it. How long a line waits is seldom
  // up to the function around it.
  std::optional<Finding> by_function() const {
    if (change_.waiting >= majority * change_.seconds) return std::nullopt;
    const FunctionGain* gain = deepest(majority, [&](const FunctionGain& one) {
      // A new wrapper has all the time of the old work under it.
      if (one.function->is_new && total(one.all.leaves) < telling_share * whole_) return false;
      // Any edit changes a module, and all of a script's time lies under one.
      return one.function->is_changed && may_have_run_an_edit(one) &&
             (one.function->id.second != "<module>" || one.height() < 1);
    });
    if (gain == nullptr) return std::nullopt;
    if (const CodeDiff::Edit* header = lone_header_edit(gain->function->id))
      return at_definition(*header, *gain);
    const char* fate = !gain->function->is_new ? "changed, and the time is at"
                       : change_.sign > 0      ? "is new, and the time is at"
                                               : "is gone, and the time was at";
    return describe(*gain, gain->all, gain->inclusive.seconds, fate);
  }

  // A changed definition that the deepest function with half of the change uses.
  std::optional<Finding> by_definition() const {
    const auto name_of = [](const CodeDiff::Edit& edit) {
      return edit.function->id.second == "<module>" ? name_defined_by(*edit.statement) : "";
    };
    std::set<std::string> in_base;
    for (const CodeDiff::Edit& edit : diff_.edits(0)) in_base.insert(name_of(edit));
    in_base.erase("");
    const CodeDiff::Edit* definition = nullptr;
    const FunctionGain* user = nullptr;
    for (const CodeDiff::Edit& edit : diff_.edits(1)) {
      if (!in_base.contains(name_of(edit))) continue;
      const std::set<std::string> names =
          in_base.size() <= most_followed_definitions
              ? names_derived_from(name_of(edit), profile_of(change_.head).sources)
              : std::set{name_of(edit)};
      const FunctionGain* gain = deepest(majority, [&](const FunctionGain& one) {
        return one.function->id.second != "<module>" && !one.function->is_new &&
               std::ranges::any_of(names,
                                   [&](auto& name) { return one.function->tokens.contains(name); });
      });
      if (gain == nullptr || (user != nullptr && gain->height() >= user->height())) continue;
      definition = &edit;
      user = gain;
    }
    return user != nullptr ? std::optional(at_definition(*definition, *user)) : std::nullopt;
  }

  std::vector<Place> sampled_changes() const {
    std::vector<const FunctionGain*> changed;
    for (const auto& [id, gain] : gains_) {
      if (gain.function != nullptr && gain.function->is_changed && id.second != "<module>")
        changed.push_back(&gain);
    }
    std::ranges::stable_sort(changed, std::greater{}, &FunctionGain::seconds);
    std::vector<Place> places;
    for (const FunctionGain* gain : changed) {
      if (places.size() < most_listed) places.push_back(heaviest(gain->all.places));
    }
    return places;
  }

 private:
  // The innermost function of the user's, and what that calls in the runtime.
  static std::string leaf_of(const PlacedStack& stack) {
    std::string runtime = stack.syscall;
    for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame) {
      if (frame->is_users) return runtime.empty() ? frame->place.function : runtime;
      if (stack.syscall.empty()) runtime = frame->place.function;
    }
    return runtime;
  }

  // Work that the faster side did too has only moved, and weighs little in the choice of a line.
  double new_share_of(const PlacedStack& stack) const {
    const std::string leaf = leaf_of(stack);
    const double slow = figure(slow_leaves_, leaf);
    return slow > 0 ? std::max(negligible_share, 1 - figure(fast_leaves_, leaf) / slow) : 1;
  }

  void add(int side, const PlacedStack& stack, double gain) {
    const bool is_slow = side == slow_side_;
    const double seconds = std::abs(gain), new_seconds = seconds * new_share_of(stack);
    const SampledSources& sources = profile_of(side == 0 ? change_.base : change_.head).sources;
    // A recursive function counts once, at its deepest frame.
    std::map<CodeDiff::FunctionId, const CodeDiff::Function*> seen;
    std::set<CodeDiff::FunctionId> seen_changed;
    double height = 0;
    for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame, ++height) {
      const CodeDiff::Line line = diff_.at(side, frame->source, frame->place.line);
      if (line.function == nullptr) continue;
      const CodeDiff::FunctionId& id = line.function->id;
      const auto [deepest_part, is_first] = seen.try_emplace(id, line.written_in);
      if (deepest_part->second != line.written_in) continue;  // it calls what was extracted from it
      FunctionGain& function = gains_[id];
      const auto note = [&](Lines& lines, int number) {
        const bool is_python = frame->place.file.ends_with(".py");
        lines.places[{is_python ? line.written_in->id.second : frame->place.function,
                      frame->place.file, number}] += new_seconds;
        lines.leaves[leaf_under(stack, *frame)] += new_seconds;
        const std::string callee = height > 0 ? std::prev(frame)->place.function : "";
        lines.callees[callee.substr(callee.find_last_of(".:") + 1)] += new_seconds;
      };
      if (line.changed_at > 0 && seen_changed.insert(id).second) {
        function.on_changes.add(gain, stack.samples);
        if (seen_changed.size() == 1) {
          function.on_deepest_changes.add(gain, stack.samples);
          on_any_change_.add(gain, stack.samples);
        }
        if (is_slow) note(function.changed, line.changed_at);
      }
      if (line.function->is_changed) {
        for (std::string& branch : CodeDiff::branches_at(*sources.files[frame->source], line))
          function.sampled_branches.insert(std::move(branch));
      }
      if (!is_first) continue;
      function.inclusive.add(gain, stack.samples);
      function.ran_on_the_faster_side |= !is_slow;
      if (!is_slow) continue;
      function.function = line.function;
      function.seconds += seconds;
      function.seconds_by_height += seconds * height;
      note(function.all, frame->place.line);
    }
  }

  // Whether its costly statement gives a value to the same names as one that it took the place of.
  bool replaces_an_assignment(const FunctionGain& gain) const {
    const int file = gain.function->id.first;
    const int index = diff_.at(slow_side_, file, heaviest(gain.changed.places).line).statement;
    const auto& bound = profile_of(change_.slow()).sources.files[file]->statements.at(index).bound;
    return !bound.empty() &&
           std::ranges::any_of(diff_.edits(1 - slow_side_), [&](const CodeDiff::Edit& edit) {
             return edit.function->id == gain.function->id && edit.statement->bound == bound;
           });
  }

  // Not if all of its edits lie in branches that no sample does.
  bool may_have_run_an_edit(const FunctionGain& gain) const {
    std::set<std::string> edited;
    for (const int side : {0, 1}) {
      if (const CodeDiff::Function* function = diff_.function(side, gain.function->id))
        edited.insert(function->edited_branches.begin(), function->edited_branches.end());
    }
    return edited.empty() || std::ranges::any_of(edited, [&](const std::string& branch) {
             return gain.sampled_branches.contains(branch);
           });
  }

  // As when only a default has changed.
  const CodeDiff::Edit* lone_header_edit(const CodeDiff::FunctionId& id) const {
    const CodeDiff::Edit* header = nullptr;
    for (const int side : {0, 1}) {
      for (const CodeDiff::Edit& edit : diff_.edits(side)) {
        if (edit.function->id != id) continue;
        if (edit.statement->role != Statement::Role::function) return nullptr;
        if (side == 1) header = &edit;
      }
    }
    return header;
  }

  Finding at_definition(const CodeDiff::Edit& edit, const FunctionGain& user) const {
    Finding found = at_edit(change_, edit, "changed");
    const Place place = heaviest(user.all.places);
    found.message += edit.function->id == user.function->id
                         ? ", and the time is at " + place.where()
                         : ", and " + place.in_words() + " uses it";
    return change_.charge(found, change_.seconds * std::min(1.0, user.inclusive.seconds / whole_));
  }

  Finding at_statement(const FunctionGain& gain) const {
    return describe(gain, gain.changed, gain.on_changes.seconds,
                    change_.amount_unit == Unit::bytes
                        ? (change_.sign > 0 ? "now allocates in" : "no longer allocates in")
                    : change_.sign > 0 ? "now runs"
                                       : "no longer runs");
  }

  const FunctionGain* deepest(double share, const auto& qualifies) const {
    const FunctionGain* best = nullptr;
    for (const auto& [id, gain] : gains_) {
      if (gain.function == nullptr || !gain.inclusive.reaches(share * whole_)) continue;
      if (qualifies(gain) && (best == nullptr || gain.height() < best->height())) best = &gain;
    }
    return best;
  }

  Finding describe(const FunctionGain& gain, const Lines& lines, double seconds,
                   const std::string& words) const {
    const Place place = heaviest(lines.places);
    std::string leaf = heaviest(lines.leaves);
    if (leaf.empty()) leaf = native_part_;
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
      const std::size_t used = std::min(start.size() + end.size() + 2, longest_cause);
      quote = quote_line(*base.files[file], *head.files[file], slow_side_ == 1, place.line, found,
                         std::clamp(longest_cause - used, shortest_quote, longest_quote));
    }
    found.message = start + quote + end;
    return change_.charge(found, change_.seconds * std::min(1.0, seconds / whole_));
  }

  const TimeChange& change_;
  const CodeDiff& diff_;
  std::string native_part_;
  int slow_side_;
  double whole_ = 0;
  Figures slow_leaves_, fast_leaves_;
  Gain on_any_change_;
  std::map<CodeDiff::FunctionId, FunctionGain> gains_;
};

}  // namespace

std::optional<Finding> changed_code_by_amount(const TimeChange& change, Spent spent) {
  const SampledSources &base = profile_of(change.base).sources,
                       &head = profile_of(change.head).sources;
  if (head.files.empty() || base.files.size() != head.files.size()) return std::nullopt;
  const CodeDiff diff(base, head);
  return Join(change, diff, {change, spent}).by_statement(majority);
}

bool is_changed_line(const TimeChange& change, const Place& place) {
  const SampledSources &base = profile_of(change.base).sources,
                       &head = profile_of(change.head).sources;
  if (head.files.empty() || base.files.size() != head.files.size()) return false;
  for (const PlacedStack& stack : profile_of(change.slow()).placed) {
    for (const PlacedFrame& frame : stack.frames) {
      if (frame.source < 0 || frame.place.file != place.file) continue;
      return CodeDiff(base, head).at(change.sign > 0 ? 1 : 0, frame.source, place.line).changed_at >
             0;
    }
  }
  return false;
}

ChangedCode changed_code(const ProbedChange& change, double rival_share, bool names_operators,
                         bool is_run_alike) {
  const SampledSources &base = profile_of(change.base).sources,
                       &head = profile_of(change.head).sources;
  if (!change.decided) return {};
  if (auto moved = only_moved(change)) return {changed_build(change).value_or(*moved)};
  if (head.files.empty() || base.files.size() != head.files.size()) return {changed_build(change)};
  const CodeDiff diff(base, head);
  // An extension's code lies deeper than the Python that calls it.
  using enum StackChanges::Language;
  const std::array joins{Join(change, diff, {change, native}),
                         Join(change, diff, {change, python}, native_part(change.native))};
  for (const Join& join : joins) {
    if (auto found = join.by_statement(majority)) return {std::move(found)};
  }
  if (std::max(change.base_use.cpu.value_or(0) / change.base_use.wall,
               change.head_use.cpu.value_or(0) / change.head_use.wall) > slight_factor) {
    for (const Join& join : joins) {
      if (auto found = join.by_statement(join.telling_majority())) return {std::move(found)};
    }
  }
  std::vector<Finding> edits = is_run_alike ? few_edits(change, diff) : std::vector<Finding>();
  for (const Join& join : joins) {
    std::optional<Finding> found = names_operators ? std::nullopt : join.by_function();
    if (!found) continue;
    // The only edit says more than the place to which its cost went.
    if (edits.size() == 1 && found->source->line != edits[0].source->line) {
      edits[0].message += ", and the time is at " + found->source->where();
      found = change.charge(edits[0], found->share.value_or(1) * change.seconds);
    }
    return {std::move(found)};
  }
  for (const Join& join : joins) {
    if (auto found = join.by_definition()) return {std::move(found)};
  }
  if (auto found = changed_build(change)) return {std::move(found)};
  if (auto found = changed_define(change, diff)) return {std::move(found)};
  // As when a script's imports have grown too.
  for (const Join& join : joins) {
    if (auto found = join.by_statement(std::max(telling_share, rival_share)))
      return {std::move(found)};
  }
  // Among the many changes of a release, some lie over any time.
  if (auto found = head.has_all_changes ? joins[0].by_statements_together() : std::nullopt)
    return {std::move(found)};
  if (edits.size() == 1 && !names_operators) return {std::move(edits[0])};
  if (!edits.empty()) return {.edits = std::move(edits)};
  std::vector<Place> sampled = joins[0].sampled_changes();
  return {.sampled = sampled.empty() ? joins[1].sampled_changes() : sampled};
}

}  // namespace slowdiff
