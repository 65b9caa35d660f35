#include "reports/import/go_lines.hpp"

#include <algorithm>
#include <charconv>

#include "support/json_repair.hpp"
#include "support/strings.hpp"

namespace slowdiff::go {
namespace {

constexpr std::string_view blanks = " \t";

std::string_view last_digits(std::string_view word) {
  return word.substr(word.find_last_not_of("0123456789") + 1);
}

}  // namespace

std::string without_colours(std::string_view line) {
  std::string plain;
  for (std::size_t at = 0; (at = line.find("\x1B[")) != npos;) {
    plain += line.substr(0, at);
    const std::size_t last = line.find_first_not_of("0123456789;:?", at + 2);
    line.remove_prefix(last == npos ? line.size() : last + 1);
  }
  return plain += line;
}

std::vector<std::string_view> words_in(std::string_view line) {
  std::vector<std::string_view> words;
  for (std::size_t at = 0; (at = line.find_first_not_of(blanks, at)) != npos;) {
    words.push_back(line.substr(at, line.find_first_of(blanks, at) - at));
    at += words.back().size();
  }
  return words;
}

std::string_view text_of(Words words) {
  if (words.empty()) return {};
  return {words.front().data(), words.back().data() + words.back().size()};
}

bool has_tab_after(std::string_view word, std::string_view line) {
  const std::size_t next = line.find_first_not_of(' ', word.data() + word.size() - line.data());
  return next != npos && line[next] == '\t';
}

std::string_view name_in(std::string_view word) {
  constexpr std::string_view start = "Benchmark";
  const std::size_t at = word.find(start), after = at + start.size();
  if (at == npos || (after < word.size() && word[after] >= 'a' && word[after] <= 'z')) return {};
  return word.substr(at);
}

std::string_view number_suffix(std::string_view name) {
  const std::size_t size = last_digits(name).size() + 1;
  if (size == 1 || size > name.size() || name[name.size() - size] != '-') return {};
  return name.substr(name.size() - size);
}

std::optional<Measurement> measurement_in(Words words) {
  Measurement found;
  std::size_t end = words.size();
  for (double value = 0, unit = 0;
       end >= 3 && parse_number(words[end - 2], value) && !parse_number(words[end - 1], unit);
       end -= 2) {
    found.values.emplace_back(words[end - 1], value);
  }
  if (found.values.empty()) return std::nullopt;
  found.first_word = end - 1;
  // Go pads the count to this width, so only a longer one can touch the benchmark's own output.
  constexpr std::size_t count_width = 8;
  const std::string_view word = words[found.first_word], count = last_digits(word);
  if (count != word && count.size() < count_width) return std::nullopt;
  const auto parsed = std::from_chars(count.data(), count.data() + count.size(), found.iterations);
  return parsed.ec == std::errc() ? std::optional(std::move(found)) : std::nullopt;
}

}  // namespace slowdiff::go
