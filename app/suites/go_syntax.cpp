#include "app/suites/go_syntax.hpp"

#include <algorithm>

namespace slowdiff::go {

std::vector<Alternative> alternatives_of(std::string_view pattern) {
  std::vector<Alternative> found(1);
  int brackets = 0, parentheses = 0;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const char letter = pattern[at];
    if (letter == '[') ++brackets;
    if (letter == ']' && brackets > 0) --brackets;
    if (letter == '(' && brackets == 0) ++parentheses;
    if (letter == ')' && brackets == 0) --parentheses;
    const bool is_outside = brackets == 0 && parentheses == 0;
    if (is_outside && letter == '|') {
      found.emplace_back();
      continue;
    }
    auto& [function, below] = found.back();
    std::string& part = !below.empty() || (is_outside && letter == '/') ? below : function;
    part += letter;
    if (letter == '\\' && at + 1 < pattern.size()) part += pattern[++at];
  }
  return found;
}

std::vector<std::string> fields_of(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  std::vector<std::string> fields;
  for (std::size_t at = 0; (at = text.find_first_not_of(blanks, at)) != text.npos;) {
    const bool is_quoted = text[at] == '"' || text[at] == '\'';
    const std::string_view ends = is_quoted ? text.substr(at++, 1) : blanks;
    const std::size_t end = std::min(text.find_first_of(ends, at), text.size());
    fields.emplace_back(text.substr(at, end - at));
    at = end + 1;
  }
  return fields;
}

}  // namespace slowdiff::go
