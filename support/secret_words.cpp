#include "support/secret_words.hpp"

#include <algorithm>
#include <cctype>

#include "support/strings.hpp"

namespace slowdiff::secret_words {
namespace {

// This keeps a scan linear in a text that has no spaces.
constexpr std::size_t longest_word = 16384;

std::size_t closing_quote(std::string_view text, std::size_t at, char quote) {
  for (; at < text.size(); ++at) {
    if (text[at] == quote) return at;
    if (text[at] == '\\' && quote == '"') ++at;
  }
  return npos;
}

std::size_t end_of_shell_word(std::string_view text, std::size_t at) {
  const std::size_t begin = at;
  for (; at < text.size() && std::string_view(" \t\n;&|<>)").find(text[at]) == npos; ++at) {
    if (text[at] == '\\') {
      ++at;
    } else if (is_quote(text[at])) {
      // It closes quotes that opened before the name, as in 'https://host/?token=x' -v.
      if (at > begin && contains(" \n,;)]}", text.substr(at + 1, 1))) break;
      const std::size_t closing = closing_quote(text, at + 1, text[at]);
      if (closing == npos) break;
      at = closing;
    }
  }
  return std::min(at, text.size());
}

// An id or a list of settings quotes nothing, so a value lasts until the next NAME=.
std::size_t end_of_setting(std::string_view text, std::size_t at) {
  for (; at < text.size() && text[at] != '\n'; ++at) {
    const std::string_view rest = text.substr(at);
    if (rest.starts_with(": ") || rest.starts_with("; ")) break;
    if (rest[0] != ',' && rest[0] != ' ') continue;
    const auto after = std::find_if_not(rest.begin() + 1, rest.end(), is_name_letter);
    if (after > rest.begin() + 1 && after != rest.end() && *after == '=') break;
  }
  return at;
}

// A shell writes a quote inside quotes as '\''.
std::size_t last_quote(std::string_view text, std::size_t at, char quote) {
  std::size_t closing = closing_quote(text, at, quote);
  while (closing != npos && text.substr(closing).starts_with("'\\''")) {
    closing = closing_quote(text, closing + 4, '\'');
  }
  return closing;
}

}  // namespace

bool is_word_letter(char letter) {
  return std::isalnum(letter & 0xff) != 0 || letter == '_';
}

bool is_name_letter(char letter) {
  return is_word_letter(letter) || letter == '.' || letter == '-';
}

bool is_quote(char letter) {
  return letter == '\'' || letter == '"';
}

std::string_view unquoted(std::string_view value) {
  const bool has_quotes = value.size() > 1 && is_quote(value[0]) && value[0] == value.back();
  return has_quotes ? value.substr(1, value.size() - 2) : value;
}

std::size_t skip_blanks(std::string_view text, std::size_t at) {
  while (text.substr(at).starts_with(' ') || text.substr(at).starts_with("\\ ")) {
    at += text[at] == ' ' ? 1 : 2;
  }
  return at;
}

Span word_at(std::string_view text, std::size_t at) {
  text = text.substr(0, at + longest_word);
  // Quotes inside quotes: in JSON that a string holds, and in a command that a command holds.
  for (const std::string_view quote : {"\\\"", "'\\''"}) {
    if (!text.substr(at).starts_with(quote)) continue;
    at += quote.size();
    return {at, std::min(text.find(quote, at), text.size())};
  }
  if (at < text.size() && is_quote(text[at])) {
    const std::size_t closing = last_quote(text, at + 1, text[at]);
    if (closing != npos) return {at + 1, closing};
    ++at;
  }
  std::size_t end = at;
  for (; end < text.size() && !contains(" \t\r\n;&|<>)'\"`", text.substr(end, 1)); ++end) {
    if (text[end] != '\\' || end + 1 == text.size()) continue;
    if (contains(" \"", text.substr(end + 1, 1))) break;
    ++end;
  }
  return {at, end};
}

Span next_argument(std::string_view text, std::size_t at) {
  if (at < text.size() && is_quote(text[at])) at += text.substr(at + 1).starts_with(',') ? 2 : 1;
  const bool is_listed = at > 0 && text[at - 1] == ',';
  std::size_t begin = at;
  while (contains(" \t", text.substr(begin, 1)) && begin < text.size()) ++begin;
  if (text.substr(begin).starts_with("\\\n")) begin = skip_blanks(text, begin + 2);
  return begin > at || is_listed ? word_at(text, begin) : Span{at, at};
}

std::size_t end_of_value(std::string_view text, std::string_view name, std::size_t begin) {
  const std::string_view before = text.substr(0, begin - 1 - name.size());
  const bool is_in_id = (before.ends_with('/') || before.ends_with(',')) && !contains(before, " ");
  if (is_in_id || name.starts_with("env.")) return end_of_setting(text, begin);
  // The quotes of env 'TOKEN=a b' hold one value, and those of sh -c 'TOKEN=a b' a script.
  if (!before.empty() && is_quote(before.back()) &&
      !before.substr(0, before.size() - 1).ends_with("c ")) {
    const std::size_t closing = last_quote(text, begin, before.back());
    if (closing != npos && closing > begin) return closing;
  }
  return end_of_shell_word(text, begin);
}

}  // namespace slowdiff::secret_words
