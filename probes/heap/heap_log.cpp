#include "probes/heap/heap_log.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <unordered_map>

#include "support/strings.hpp"

namespace slowdiff {
namespace {

// Takes it from the front of `text`.
std::uint64_t take_hexadecimal(std::string_view& text) {
  std::uint64_t number = 0;
  const std::size_t end = std::min(text.find(' '), text.size());
  std::from_chars(text.data(), text.data() + end, number, 16);
  text.remove_prefix(std::min(end + 1, text.size()));
  return number;
}

// `  File "a.py", line 7 in step`
std::optional<Place> traceback_frame(std::string_view line) {
  constexpr std::string_view before_file = "  File \"", before_line = "\", line ",
                             before_name = " in ";
  const std::size_t file_end = line.rfind(before_line);
  if (!line.starts_with(before_file) || file_end == npos || file_end < before_file.size())
    return {};
  const std::size_t line_end = line.find(before_name, file_end);
  if (line_end == npos) return {};
  Place place{std::string(line.substr(line_end + before_name.size())),
              std::string(line.substr(before_file.size(), file_end - before_file.size()))};
  std::from_chars(line.data() + std::min(file_end + before_line.size(), line_end),
                  line.data() + line_end, place.line);
  return place;
}

}  // namespace

HeapLog::HeapLog(std::string_view text) {
  std::map<RawStack, std::size_t> stack_ids;
  std::unordered_map<std::uint64_t, std::size_t> live;  // by address
  std::optional<RawStack> latest;
  const auto finish_stack = [&] {
    if (!latest) return;
    if (!latest->python.empty()) latest->returns.clear();  // they are the interpreter's
    const auto [entry, is_new] = stack_ids.try_emplace(*latest, stacks.size());
    if (is_new) stacks.push_back(std::move(*latest));
    allocations.back().stack = entry->second;
    latest.reset();
  };
  // A process that was killed may have left half a line.
  for (std::string_view line : split(text.substr(0, text.rfind('\n') + 1), '\n')) {
    if (line.size() < 2 || line[1] != ' ' || line[0] == ' ') {
      if (const auto frame = latest ? traceback_frame(line) : std::nullopt)
        latest->python.push_back(*frame);
      continue;
    }
    finish_stack();
    const char kind = line[0];
    line.remove_prefix(2);
    const std::uint64_t first = take_hexadecimal(line), second = take_hexadecimal(line);
    if (kind == 'M') {
      const std::uint64_t offset = take_hexadecimal(line);
      mappings.push_back(
          {.start = first, .size = second, .offset = offset, .path = std::string(line)});
    } else if (const auto found = live.find(second); found != live.end()) {
      Allocation& released = allocations[found->second];
      released.until_ns = std::max(first, released.from_ns);
      live.erase(found);
    }
    if (kind != 'A') continue;
    live[second] = allocations.size();
    allocations.push_back(
        {.from_ns = first, .weight = static_cast<double>(take_hexadecimal(line))});
    for (latest.emplace(); !line.empty();) latest->returns.push_back(take_hexadecimal(line));
  }
  finish_stack();
}

HeapLog::Peak HeapLog::peak() const {
  std::vector<std::pair<std::uint64_t, double>> changes;
  for (const Allocation& one : allocations) {
    changes.emplace_back(one.from_ns, one.weight);
    changes.emplace_back(one.until_ns, -one.weight);
  }
  std::ranges::sort(changes);
  Peak highest;
  double live = 0;
  for (const auto& [time_ns, weight] : changes) {
    live += weight;
    if (live > highest.weight) highest = {time_ns, live};
  }
  return highest;
}

}  // namespace slowdiff
