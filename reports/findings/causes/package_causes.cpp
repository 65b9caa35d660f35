// Causes that lie in which Python packages were installed, or could be loaded.

#include <fmt/core.h>

#include <algorithm>

#include "reports/findings/causes/causes.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

double seconds_in(const std::vector<PlacedStack>& stacks, const auto& counts) {
  double seconds = 0;
  for (const PlacedStack& stack : stacks) {
    if (stack.spent == Spent::python && std::ranges::any_of(stack.frames, counts))
      seconds += stack.amount;
  }
  return seconds;
}

// The top-level module that a line imports, or "".
std::string imported_by(std::string_view line) {
  const std::vector<std::string_view> words = split_nonempty(trim(line), ' ');
  if (words.size() < 2 || (words[0] != "import" && words[0] != "from")) return "";
  return std::string(words[1].substr(0, words[1].find_first_of(".,;")));
}

const Change* change_of(const std::vector<Change>& environment, const std::string& key) {
  const auto found = std::ranges::find(environment, key, &Change::key);
  return found == environment.end() ? nullptr : &*found;
}

// Python does not remember that an import failed, so it searches its path each time.
std::optional<Finding> failing_import(const ProbedChange& change,
                                      const std::vector<Change>& environment) {
  const std::optional<Place> place = change.nearest.in_python();
  const Profile& slow = profile_of(change.slow());
  for (const PlacedStack& stack : slow.placed) {
    const auto frame = std::ranges::find(stack.frames, place, &PlacedFrame::place);
    if (frame == stack.frames.end() || frame->source < 0) continue;
    const std::vector<std::string>& lines = slow.sources.files[frame->source]->lines;
    if (place->line < 1 || place->line > std::ssize(lines)) break;
    const Change* package =
        change_of(environment, package_key(imported_by(lines[place->line - 1])));
    if (package == nullptr || (change.sign > 0 ? package->head : package->base)) break;
    const double seconds =
        seconds_in(slow.placed, [&](const PlacedFrame& one) { return one.place == *place; });
    const double all = seconds_in(slow.placed, [](const PlacedFrame&) { return true; });
    const double part = seconds / all * (change.sign > 0 ? change.head_use : change.base_use).wall;
    if (part < telling_share * change.seconds) break;
    return blame(change, {*package}, place->in_words() + " tries to import it at each call", part,
                 {.source = place});
  }
  return std::nullopt;
}

// A package that cannot load its extension often falls back on Python without a word.
std::optional<Finding> idle_extension(const ProbedChange& change,
                                      const std::vector<Change>& environment) {
  if (!change.native || !change.python || change.user < majority * change.seconds)
    return std::nullopt;
  const Profile &slow = profile_of(change.slow()), &fast = profile_of(change.fast());
  for (const auto& entry : fast.extensions) {
    const std::string& file = entry.first;
    const std::string folder = file.substr(0, file.find('/') + 1);
    const bool still_has_one = std::ranges::any_of(slow.extensions, [&](const auto& other) {
      return other.first.starts_with(folder) && other.second >= negligible_share * entry.second;
    });
    const std::optional<Place> place = change.nearest.in_python(folder);
    if (folder.empty() || entry.second < negligible_share || still_has_one || !place) continue;
    const double after = seconds_in(slow.placed, [&](const PlacedFrame& frame) {
      return frame.place.file.starts_with(folder);
    });
    const std::string words = change.sign > 0 ? "no longer runs" : "now runs";
    Finding found{.kind = FindingKind::environment, .source = place};
    found.message = fmt::format("the C extension {} {}; without it the time is in {}", file, words,
                                place->in_words());
    const std::string key = package_key(folder.substr(0, folder.size() - 1));
    found.environment_key = key;
    found.with("key", key).with("keys", Value::array().push(key)).with("library", file);
    const Change* package = change_of(environment, key);
    if (package != nullptr && package->base) found.with("base", *package->base);
    if (package != nullptr && package->head) found.with("head", *package->head);
    const double all = seconds_in(slow.placed, [](const PlacedFrame&) { return true; });
    const double part = after / all * (change.sign > 0 ? change.head_use : change.base_use).wall;
    if (part >= telling_share * change.seconds) return change.charge(found, part);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Finding> package_cause(const ProbedChange& change,
                                     const std::vector<Change>& environment) {
  if (!change.decided) return std::nullopt;
  std::optional<Finding> found = failing_import(change, environment);
  return found ? found : idle_extension(change, environment);
}

}  // namespace slowdiff
