#include "probes/counts/line_counts.hpp"

#include <charconv>
#include <cstdint>
#include <utility>

#include "support/strings.hpp"

namespace slowdiff {

LineCounts read_line_counts(std::string_view text) {
  LineCounts counts;
  Place place;
  std::string function_file;
  bool is_of_a_callee = false;
  for (const std::string_view line : split_nonempty(text, '\n')) {
    const std::string_view value = line.substr(std::min<std::size_t>(3, line.size()));
    if (line.starts_with("fl=")) place.file = function_file = value;
    if (line.starts_with("fi=") || line.starts_with("fe=")) place.file = value;
    if (line.starts_with("fn=")) place = {std::string(value), function_file};
    if (line.starts_with("calls=")) is_of_a_callee = true;
    const char* const end = line.data() + line.size();
    const auto [space, error] = std::from_chars(line.data(), end, place.line);
    std::uint64_t count = 0;
    if (error != std::errc{} || std::exchange(is_of_a_callee, false) || space == end) continue;
    std::from_chars(space + 1, end, count);
    counts.lines[place] += static_cast<double>(count);
    counts.total += static_cast<double>(count);
  }
  return counts;
}

}  // namespace slowdiff
