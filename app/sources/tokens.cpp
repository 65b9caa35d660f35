#include "app/sources/tokens.hpp"

#include <algorithm>
#include <cctype>
#include <string>

namespace slowdiff {
namespace {

bool is_in_word(char character) {
  return std::isalnum(character & 0xff) != 0 || character == '_' || character == '$' ||
         (character & 0x80) != 0;
}

std::size_t through(std::string_view text, std::string_view end, std::size_t from) {
  const std::size_t at = text.find(end, from);
  return at == text.npos ? text.size() : at + end.size();
}

// A quote that its line does not close is a mark, as in Rust's 'a.
std::size_t quoted_size(std::string_view text) {
  for (std::size_t i = 1; i < text.size() && (text[i] != '\n' || text[0] == '`'); ++i) {
    if (text[i] == text[0]) return i + 1;
    if (text[i] == '\\') ++i;
  }
  return 1;
}

std::size_t token_size(std::string_view text) {
  if (text.starts_with("R\"")) {
    const std::string_view delimiter = text.substr(2, std::min(text.find('('), text.size()) - 2);
    return through(text, ")" + std::string(delimiter) + "\"", 2);
  }
  if (text[0] == '"' || text[0] == '\'' || text[0] == '`') return quoted_size(text);
  if (text.starts_with("::") || text.starts_with("=>")) return 2;
  const bool is_number = std::isdigit(text[0] & 0xff) != 0;
  const auto goes_on = [&](char next) { return is_in_word(next) || (is_number && next == '\''); };
  return std::max<std::size_t>(1, std::ranges::find_if_not(text, goes_on) - text.begin());
}

}  // namespace

std::vector<Token> tokens_of(std::string_view text) {
  std::vector<Token> tokens;
  bool in_directive = false;
  for (int line = 1; !text.empty();) {
    std::size_t size = 1;
    if (text.starts_with("//")) {
      size = std::min(text.find('\n'), text.size());
    } else if (text.starts_with("/*")) {
      size = through(text, "*/", 2);
    } else if (text.starts_with("\\\n") || text.starts_with("\\\r\n")) {
      size = through(text, "\n", 0);
    } else if (text[0] == '\n') {
      in_directive = false;
    } else if (std::isspace(text[0] & 0xff) == 0) {
      size = token_size(text);
      in_directive |= text[0] == '#' && (tokens.empty() || tokens.back().line < line);
      const bool is_word = is_in_word(text[0]) && std::isdigit(text[0] & 0xff) == 0;
      tokens.push_back({text.substr(0, size), line, is_word, in_directive});
    }
    line += static_cast<int>(std::ranges::count(text.substr(0, size), '\n'));
    text.remove_prefix(size);
  }
  return tokens;
}

}  // namespace slowdiff
