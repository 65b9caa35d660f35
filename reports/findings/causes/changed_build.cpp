#include "reports/findings/causes/changed_build.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "reports/findings/causes/hunk.hpp"
#include "reports/findings/causes/timed_stacks.hpp"
#include "support/secrets.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

using BuildWords = std::vector<std::string>;
using BuildChange = std::array<BuildWords, 2>;  // what only the base has, and only the head

// The compiler, and the flags that can change its code. Of several -O, the last one counts.
BuildWords build_words(const CompiledUnit& unit) {
  BuildWords words;
  std::string compiler, level;
  bool in_flags = false;
  for (const std::string_view word : split_nonempty(unit.producer, ' ')) {
    in_flags |= word.starts_with('-') || contains(word, "/");
    if (!in_flags) compiler = join({compiler, std::string(word)}, " ");
    if (contains(word, "/") || word.starts_with("-frandom-seed")) continue;
    if (word.starts_with("-O")) level = word;
    if (word.starts_with("-f") || word.starts_with("-m") || word.starts_with("-std="))
      words.emplace_back(word);
  }
  words.insert(words.begin(), {compiler, level.empty() ? "-O0" : level});
  return words;
}

BuildChange difference_of(const CompiledUnit& base, const CompiledUnit& head) {
  const BuildChange all{build_words(base), build_words(head)};
  BuildChange own = all;
  for (const int side : {0, 1}) {
    std::erase_if(own[side],
                  [&](auto& word) { return std::ranges::count(all[1 - side], word) > 0; });
  }
  return own;
}

const CompiledUnit* innermost_unit(const PlacedStack& stack) {
  const auto frame = std::find_if(stack.frames.rbegin(), stack.frames.rend(),
                                  [](const PlacedFrame& one) { return one.unit != nullptr; });
  return frame == stack.frames.rend() ? nullptr : frame->unit;
}

// Adds the first changed line that holds one of the flags, as in a Makefile.
void place_flags(const TimeChange& change, const BuildChange& flags, Finding& found) {
  const SampledSources &base = profile_of(change.base).sources,
                       &head = profile_of(change.head).sources;
  for (const int side : {1, 0}) {
    for (std::size_t file = 0; file < std::min(base.files.size(), head.files.size()); ++file) {
      const SourceFile& own = *(side == 1 ? head : base).files[file];
      int line = 0;
      for (const char mark : head.files[file]->edits) {
        if (mark == "+-"[side] || ++line > std::ssize(own.lines) || mark == ' ') continue;
        const auto is_there = [&](auto& flag) { return contains(own.lines[line - 1], flag); };
        if (std::ranges::none_of(flags[side], is_there)) continue;
        found.source = Place{.file = own.name, .line = line};
        found.message += "; see " + found.source->where();
        if (head.may_be_quoted)
          found.with("hunk", hunk_near(*base.files[file], *head.files[file], side == 1, line));
        return;
      }
    }
  }
}

}  // namespace

std::optional<Finding> changed_build(const ProbedChange& change) {
  const TimedStacks stacks(change, StackChanges::Language::native);
  std::map<std::string, std::array<const CompiledUnit*, 2>> units;
  for (const TimedStacks::Entry& entry : stacks.entries()) {
    for (const PlacedFrame& frame : entry.stack->frames) {
      if (frame.unit != nullptr) units[frame.unit->file][entry.side] = frame.unit;
    }
  }
  std::map<std::string, BuildChange> changes;
  for (const auto& [file, sides] : units) {
    if (sides[0] == nullptr || sides[1] == nullptr) continue;
    BuildChange flags = difference_of(*sides[0], *sides[1]);
    if (flags != BuildChange()) changes[file] = std::move(flags);
  }
  Gain gain;
  std::map<std::string, double> by_file;
  for (const TimedStacks::Entry& entry : stacks.entries()) {
    const CompiledUnit* unit = innermost_unit(*entry.stack);
    if (unit == nullptr || !changes.contains(unit->file)) continue;
    gain.add(entry.gain, entry.stack->samples);
    by_file[unit->file] += entry.gain;
  }
  if (by_file.empty() || !gain.reaches(majority * stacks.whole())) return std::nullopt;

  const std::string file = heaviest(by_file);
  const BuildChange& flags = changes.at(file);
  const auto others =
      std::ranges::count_if(changes, [&](auto& one) { return one.second == flags; }) - 1;
  const auto text = [&](int side) { return known_secrets().masked(join(flags[side], " ")); };
  Finding found{
      .kind = FindingKind::changed_build,
      .message = fmt::format(
          "{}{} compiled {}", file, others > 0 ? fmt::format(" and {} more are", others) : " is",
          flags[1].empty() ? "without " + text(0)
                           : "with " + text(1) + (flags[0].empty() ? "" : ", not " + text(0))),
      .source = Place{.file = file}};
  found.with("base", text(0)).with("head", text(1)).with("file", file);
  place_flags(change, flags, found);
  return change.charge(found, change.seconds * std::min(1.0, gain.seconds / stacks.whole()));
}

}  // namespace slowdiff
