#include "probes/environment/system_files.hpp"

#include <charconv>

#include "support/descriptor.hpp"
#include "support/strings.hpp"

namespace slowdiff {

std::string first_line(const std::string& path) {
  const std::string text = read_file(path).value_or("");
  return text.substr(0, text.find('\n'));
}

std::string field_of(std::string_view text, std::string_view name) {
  for (std::string_view line : split_nonempty(text, '\n')) {
    if (!line.starts_with(name)) continue;
    line.remove_prefix(name.size());
    const std::size_t start = line.find_first_not_of(" \t:=");
    if (start != 0 && start != std::string_view::npos) return std::string(line.substr(start));
  }
  return "";
}

std::optional<double> leading_number(std::string_view text) {
  double number = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number);
  return result.ec == std::errc() ? std::optional(number) : std::nullopt;
}

}  // namespace slowdiff
