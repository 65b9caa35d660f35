#include "reports/findings/causes/changed_code.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "reports/findings/causes/causes.hpp"
#include "reports/findings/causes/changed_build.hpp"
#include "reports/findings/causes/code_diff.hpp"
#include "reports/findings/causes/hunk.hpp"
#include "reports/findings/causes/timed_stacks.hpp"
#include "support/secrets.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t most_listed = 3;
constexpr std::size_t longest_quote = 70, shortest_quote = 24;

// The slower side's time under some lines of a function.
struct Lines {
  std::map<Place, double> places;
  std::map<std::string, double> leaves;   // "" is the function itself
  std::map<std::string, double> callees;  // without their qualifiers; likewise
};

struct FunctionGain {
  const CodeDiff::Function* function = nullptr;  // of the slower side, if it was sampled there
  Gain inclusive, on_changes;
  Lines all, changed;
  double seconds = 0, seconds_by_height = 0;  // of the slower side
  bool ran_on_the_faster_side = false;

  bool makes_a_new_call() const { return function->new_tokens.contains(heaviest(changed.callees)); }
  bool rewords_a_call() const {
    return function->tokens.contains(heaviest(changed.callees)) && !makes_a_new_call();
  }
  // How many calls lie between it and the leaf.
  double height() const { return seconds_by_height / seconds; }
};

// "ROUNDS" for a macro, a constant or an enumerator of that name, outside any function.
std::string name_defined_by(const CodeDiff::Edit& edit) {
  const Statement& statement = *edit.statement;
  if (edit.function->id.second != "<module>") return "";
  if (!statement.bound.empty()) return statement.bound.front();
  return statement.tokens.size() > 1 && statement.tokens[1] == "=" ? statement.tokens[0] : "";
}

// Names a line of the head that no sample need lie on.
Finding at_edit(const TimeChange& change, const CodeDiff::Edit& edit, const std::string& words) {
  const SampledSources &base = profile_of(change.base).sources,
                       &head = profile_of(change.head).sources;
  const auto& [file, function] = edit.function->id;
  const Place place{function == "<module>" ? name_defined_by(edit) : function,
                    head.files[file]->name, edit.statement->first_line};
  Finding found{
      .kind = FindingKind::changed_code,
      .message = (place.function.empty() ? place.where() : place.in_words()) + " " + words,
      .source = place};
  found.with("function", place.function).with("file", place.file).with("line", place.line);
  if (!head.may_be_quoted) return found;
  const std::string text = known_secrets().masked(trim(head.files[file]->lines[place.line - 1]));
  found.message += ": \"" + start_of(printable(text), longest_quote) + "\"";
  return found.with("text", text)
      .with("hunk", hunk_near(*base.files[file], *head.files[file], true, place.line));
}

// Where two commits differ in one statement and in nothing else, that is the cause, wherever the
// time goes.
std::optional<Finding> only_edit(const TimeChange& change, const CodeDiff& diff) {
  const SampledSources &base = profile_of(change.base).sources,
                       &head = profile_of(change.head).sources;
  if (!head.has_all_changes || diff.edits(1).size() != 1 || diff.edits(0).size() > 1 ||
      diff.changed_functions().size() != 1) {
    return std::nullopt;
  }
  for (std::size_t file = 0; file < head.files.size(); ++file) {
    const bool is_parsed =
        !base.files[file]->statements.empty() && !head.files[file]->statements.empty();
    if (!is_parsed && base.files[file]->lines != head.files[file]->lines) return std::nullopt;
  }
  return at_edit(change, diff.edits(1).front(), "is the only code that changed");
}

class Join {
 public:
  // `native_part` lies under a leaf of Python's.
  Join(const TimeChange& change, const CodeDiff& diff, const TimedStacks& stacks,
       std::string native_part = "")
      : change_(change),
        diff_(diff),
        native_part_(std::move(native_part)),
        slow_side_(change.sign > 0 ? 1 : 0) {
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
    const FunctionGain* caller = deepest(
        share, [&](const FunctionGain& one) { return holds_it(one) && one.makes_a_new_call(); });
    if (caller != nullptr && gain->rewords_a_call() && !gain->ran_on_the_faster_side) gain = caller;
    return describe(*gain, gain->changed, gain->on_changes.seconds,
                    change_.amount_unit == Unit::bytes
                        ? (change_.sign > 0 ? "now allocates in" : "no longer allocates in")
                    : change_.sign > 0 ? "now runs"
                                       : "no longer runs");
  }

  // Threads that spin or stall beside a new line add far more CPU time than the change is long.
  double telling_majority() const {
    return std::clamp(majority * change_.seconds / whole_, least_share, majority);
  }

  // The deepest changed or new function that holds half of it. How long a line waits is seldom
  // up to the function around it.
  std::optional<Finding> by_function() const {
    if (change_.waiting >= majority * change_.seconds) return std::nullopt;
    const FunctionGain* gain = deepest(majority, [](const FunctionGain& one) {
      // Any edit changes a module, and all of a script's time lies under one.
      return one.function->is_changed &&
             (one.function->id.second != "<module>" || one.height() < 1);
    });
    if (gain == nullptr) return std::nullopt;
    const char* fate = !gain->function->is_new ? "changed, and the time is at"
                       : change_.sign > 0      ? "is new, and the time is at"
                                               : "is gone, and the time was at";
    return describe(*gain, gain->all, gain->inclusive.seconds, fate);
  }

  // A changed definition that the deepest function with half of the change uses.
  std::optional<Finding> by_definition() const {
    std::set<std::string> in_base;
    for (const CodeDiff::Edit& edit : diff_.edits(0)) in_base.insert(name_defined_by(edit));
    const auto used_by = [&](const FunctionGain& one) {
      return std::ranges::find_if(diff_.edits(1), [&](const CodeDiff::Edit& edit) {
        const std::string name = name_defined_by(edit);
        return !name.empty() && in_base.contains(name) && one.function->tokens.contains(name);
      });
    };
    const FunctionGain* gain = deepest(majority, [&](const FunctionGain& one) {
      return one.function->id.second != "<module>" && used_by(one) != diff_.edits(1).end();
    });
    if (gain == nullptr) return std::nullopt;
    Finding found = at_edit(change_, *used_by(*gain), "changed");
    found.message += ", and " + heaviest(gain->all.places).in_words() + " uses it";
    return change_.charge(found, change_.seconds * std::min(1.0, gain->inclusive.seconds / whole_));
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
  void add(int side, const PlacedStack& stack, double gain) {
    const bool is_slow = side == slow_side_;
    const double seconds = std::abs(gain);
    // A recursive function counts once, at its deepest frame.
    std::set<CodeDiff::FunctionId> seen, seen_changed;
    double height = 0;
    for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame, ++height) {
      const CodeDiff::Line line = diff_.at(side, frame->source, frame->place.line);
      if (line.function == nullptr) continue;
      const CodeDiff::FunctionId& id = line.function->id;
      FunctionGain& function = gains_[id];
      const auto note = [&](Lines& lines, int number) {
        lines.places[{frame->place.file.ends_with(".py") ? id.second : frame->place.function,
                      frame->place.file, number}] += seconds;
        lines.leaves[leaf_under(stack, *frame)] += seconds;
        const std::string callee = height > 0 ? std::prev(frame)->place.function : "";
        lines.callees[callee.substr(callee.find_last_of(".:") + 1)] += seconds;
      };
      if (line.changed_at > 0 && seen_changed.insert(id).second) {
        function.on_changes.add(gain, stack.samples);
        if (is_slow) note(function.changed, line.changed_at);
      }
      if (!seen.insert(id).second) continue;
      function.inclusive.add(gain, stack.samples);
      function.ran_on_the_faster_side |= !is_slow;
      if (!is_slow) continue;
      function.function = line.function;
      function.seconds += seconds;
      function.seconds_by_height += seconds * height;
      note(function.all, frame->place.line);
    }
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
      const std::string text = known_secrets().masked(
          trim((slow_side_ == 1 ? head : base).files[file]->lines[place.line - 1]));
      const std::size_t used = std::min(start.size() + end.size() + 2, longest_cause);
      const std::size_t room = std::clamp(longest_cause - used, shortest_quote, longest_quote);
      quote = "\"" + start_of(printable(text), room) + "\"";
      found.with("text", text);
      found.with("hunk",
                 hunk_near(*base.files[file], *head.files[file], slow_side_ == 1, place.line));
    }
    found.message = start + quote + end;
    return change_.charge(found, change_.seconds * std::min(1.0, seconds / whole_));
  }

  const TimeChange& change_;
  const CodeDiff& diff_;
  std::string native_part_;
  int slow_side_;
  double whole_ = 0;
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

ChangedCode changed_code(const ProbedChange& change, double rival_share, bool names_operators) {
  const SampledSources &base = profile_of(change.base).sources,
                       &head = profile_of(change.head).sources;
  if (!change.decided) return {};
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
  for (const Join& join : joins) {
    if (auto found = names_operators ? std::nullopt : join.by_function()) return {std::move(found)};
  }
  for (const Join& join : joins) {
    if (auto found = join.by_definition()) return {std::move(found)};
  }
  if (auto found = changed_build(change)) return {std::move(found)};
  // As when a script's imports have grown too.
  for (const Join& join : joins) {
    if (auto found = join.by_statement(std::max(telling_share, rival_share)))
      return {std::move(found)};
  }
  if (auto found = names_operators ? std::nullopt : only_edit(change, diff))
    return {std::move(found)};
  std::vector<Place> sampled = joins[0].sampled_changes();
  return {.sampled = sampled.empty() ? joins[1].sampled_changes() : sampled};
}

}  // namespace slowdiff
