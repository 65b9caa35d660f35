#include "reports/findings/causes/changed_build.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "reports/findings/causes/build_words.hpp"
#include "reports/findings/causes/edits.hpp"
#include "reports/findings/causes/hunk.hpp"
#include "reports/findings/causes/timed_stacks.hpp"
#include "support/secrets.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

// What only the base has, and what only the head has.
using BuildChange = std::array<std::vector<std::string>, 2>;
using BuildChanges = std::map<std::string, BuildChange>;  // by file

BuildChange without_shared(const BuildChange& all) {
  BuildChange own = all;
  for (const int side : {0, 1}) {
    std::erase_if(own[side],
                  [&](auto& word) { return std::ranges::count(all[1 - side], word) > 0; });
  }
  return own;
}

BuildChange flags_between(const BuildWords& base, const BuildWords& head) {
  if (base.compiler == head.compiler) return without_shared({base.flags, head.flags});
  // Two compilers record other defaults as flags.
  return without_shared({{{base.compiler, base.flags[0]}, {head.compiler, head.flags[0]}}});
}

BuildChange defines_between(const BuildWords& base, const BuildWords& head) {
  return without_shared({base.defines, head.defines});
}

BuildChanges changes_in(const TimedStacks& stacks, const auto& between) {
  std::map<std::string, std::array<const CompiledUnit*, 2>> units;
  for (const TimedStacks::Entry& entry : stacks.entries()) {
    for (const PlacedFrame& frame : entry.stack->frames) {
      if (frame.unit != nullptr) units[frame.unit->file][entry.side] = frame.unit;
    }
  }
  BuildChanges changes;
  for (const auto& [file, sides] : units) {
    if (sides[0] == nullptr || sides[1] == nullptr) continue;
    BuildChange words = between(BuildWords(sides[0]->producer), BuildWords(sides[1]->producer));
    if (words != BuildChange()) changes[file] = std::move(words);
  }
  return changes;
}

// "ROUNDS" for "-DROUNDS=2".
std::string macro_of(const std::string& define) {
  return define.substr(2, define.find_first_of("=(") - 2);
}

// Whether a line of a build's file may set a flag, a macro or the compiler.
bool may_set(const std::string& line, const std::string& word) {
  if (word.starts_with("-D") || word.starts_with("-U")) {
    const std::size_t equals = word.find('=');
    return contains(line, macro_of(word)) &&
           (equals == npos || contains(line, word.substr(equals + 1)));
  }
  if (word.starts_with('-')) return contains(line, word);
  if (word.starts_with("GCC")) return contains(line, "gcc") || contains(line, "g++");
  return contains(word, "clang") && contains(line, "clang");
}

struct SettingLine {
  std::size_t file = 0;
  int side = 0, line = 0;
};

// The first changed line that holds one of the words, as in a Makefile.
std::optional<SettingLine> line_that_sets(const TimeChange& change, const BuildChange& words) {
  const SampledSources &base = profile_of(change.base).sources,
                       &head = profile_of(change.head).sources;
  for (const int side : {1, 0}) {
    for (std::size_t file = 0; file < std::min(base.files.size(), head.files.size()); ++file) {
      const SourceFile& own = *(side == 1 ? head : base).files[file];
      if (!own.statements.empty() && !own.name.ends_with(".py")) continue;
      int line = 0;
      for (const char mark : head.files[file]->edits) {
        if (mark == "+-"[side] || ++line > std::ssize(own.lines) || mark == ' ') continue;
        const auto is_there = [&](auto& word) { return may_set(own.lines[line - 1], word); };
        if (std::ranges::any_of(words[side], is_there)) return SettingLine{file, side, line};
      }
    }
  }
  return std::nullopt;
}

// The part of a change that lies in files whose build changed.
struct BuildGain {
  Gain gain;
  std::map<std::string, double> by_file;

  void add(const std::string& file, const TimedStacks::Entry& entry) {
    gain.add(entry.gain, entry.stack->samples);
    by_file[file] += entry.gain;
  }
};

Finding describe_build(const ProbedChange& change, const BuildChanges& changes,
                       const BuildGain& part, double whole) {
  const std::string file = heaviest(part.by_file);
  const BuildChange& words = changes.at(file);
  const auto others =
      std::ranges::count_if(changes, [&](auto& one) { return one.second == words; }) - 1;
  const auto text = [&](int side) { return known_secrets().masked(join(words[side], " ")); };
  Finding found{
      .kind = FindingKind::changed_build,
      .message = fmt::format(
          "{}{} compiled {}", file, others > 0 ? fmt::format(" and {} more are", others) : " is",
          words[1].empty() ? "without " + text(0)
                           : "with " + text(1) + (words[0].empty() ? "" : ", not " + text(0))),
      .source = Place{.file = file}};
  found.with("base", text(0)).with("head", text(1)).with("file", file);
  if (const std::optional<SettingLine> at = line_that_sets(change, words)) {
    const SampledSources &base = profile_of(change.base).sources,
                         &head = profile_of(change.head).sources;
    found.source = Place{.file = head.files[at->file]->name, .line = at->line};
    found.message += "; see " + found.source->where();
    if (head.may_be_quoted) {
      found.with("hunk",
                 hunk_near(*base.files[at->file], *head.files[at->file], at->side == 1, at->line));
    }
  }
  return change.charge(found, change.seconds * std::min(1.0, part.gain.seconds / whole));
}

// Those of the changes that are about one macro.
BuildChanges changes_of(const std::string& macro, BuildChanges changes) {
  for (auto& [file, sides] : changes) {
    for (auto& words : sides)
      std::erase_if(words, [&](const std::string& word) { return macro_of(word) != macro; });
  }
  std::erase_if(changes, [](const auto& one) { return one.second == BuildChange(); });
  return changes;
}

// The files that test one of the names outside any function.
std::set<int> files_that_test(const std::set<std::string>& names, const SampledSources& sources) {
  std::set<int> files;
  for (int file = 0; file < std::ssize(sources.files); ++file) {
    for (const Statement& statement : sources.files[file]->statements) {
      const std::vector<std::string>& tokens = statement.tokens;
      if (statement.parent < 0 && tokens.size() > 2 && tokens[0] == "#" &&
          is_among(tokens[1], {"if", "ifdef", "ifndef", "elif"}) &&
          std::ranges::any_of(tokens, [&](auto& token) { return names.contains(token); })) {
        files.insert(file);
      }
    }
  }
  return files;
}

// Of the stacks with a frame that `counts`, in a file whose build changed.
BuildGain gain_under(const TimedStacks& stacks, const BuildChanges& changes, const auto& counts) {
  BuildGain part;
  for (const TimedStacks::Entry& entry : stacks.entries()) {
    const CompiledUnit *unit = nullptr, *innermost = nullptr;
    for (const PlacedFrame& frame : entry.stack->frames) {
      if (frame.unit != nullptr) unit = frame.unit;  // an inlined function has none of its own
      if (unit != nullptr && changes.contains(unit->file) && counts(entry.side, frame))
        innermost = unit;
    }
    if (innermost != nullptr) part.add(innermost->file, entry);
  }
  return part;
}

}  // namespace

std::optional<Finding> changed_build(const ProbedChange& change) {
  const TimedStacks stacks(change, StackChanges::Language::native);
  const BuildChanges changes = changes_in(stacks, flags_between);
  BuildGain part;
  for (const TimedStacks::Entry& entry : stacks.entries()) {
    const std::vector<PlacedFrame>& frames = entry.stack->frames;
    const auto innermost = std::find_if(frames.rbegin(), frames.rend(),
                                        [](const PlacedFrame& one) { return one.unit != nullptr; });
    if (innermost != frames.rend() && changes.contains(innermost->unit->file))
      part.add(innermost->unit->file, entry);
  }
  if (part.by_file.empty() || !part.gain.reaches(majority * stacks.whole())) return std::nullopt;
  return describe_build(change, changes, part, stacks.whole());
}

// Many macros differ between any two builds, such as one that holds the commit's hash. So a
// difference alone is no evidence.
std::optional<Finding> changed_define(const ProbedChange& change, const CodeDiff& diff) {
  const TimedStacks stacks(change, StackChanges::Language::native);
  const BuildChanges all = changes_in(stacks, defines_between);
  const SampledSources& sources = profile_of(change.head).sources;
  std::set<std::string> macros;
  for (const auto& [file, sides] : all) {
    for (const auto& words : sides)
      std::ranges::transform(words, std::inserter(macros, macros.end()), macro_of);
  }
  // A system header's macros, such as NDEBUG, are used where we do not look.
  const bool has_same_code = sources.has_all_changes && diff.changed_functions().empty();
  enum class Use : std::uint8_t { in_function, in_file, unseen };
  for (const Use use : {Use::in_function, Use::in_file, Use::unseen}) {
    std::vector<Finding> found;
    for (const std::string& macro : macros) {
      const BuildChanges changes = changes_of(macro, all);
      if (!line_that_sets(change, changes.begin()->second) &&
          (use == Use::unseen || (!has_same_code && use == Use::in_file))) {
        continue;
      }
      const std::set<std::string> names = names_derived_from(macro, sources);
      const std::set<int> files = files_that_test(names, sources);
      const BuildGain part = gain_under(stacks, changes, [&](int side, const PlacedFrame& frame) {
        if (use == Use::unseen) return has_same_code;
        if (use == Use::in_file) return files.contains(frame.source);
        const auto* function = diff.at(side, frame.source, frame.place.line).function;
        // All the time lies under main, which often prints a version.
        return function != nullptr && (function->id.second != "main" || has_same_code) &&
               std::ranges::any_of(names,
                                   [&](auto& name) { return function->tokens.contains(name); });
      });
      if (!part.by_file.empty() && part.gain.reaches(majority * stacks.whole()))
        found.push_back(describe_build(change, changes, part, stacks.whole()));
    }
    if (found.size() == 1) return found[0];
    if (!found.empty()) break;
  }
  return std::nullopt;
}

}  // namespace slowdiff
