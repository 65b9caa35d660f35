#include "support/json_repair.hpp"

#include <fmt/core.h>
#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "support/error.hpp"
#include "support/json_among_logs.hpp"
#include "support/json_text.hpp"
#include "support/secrets.hpp"
#include "support/strings.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t most_log_mebibytes = 16;
constexpr std::size_t most_token_mebibytes = 64;
constexpr int end_of_text = -1;
constexpr std::string_view word_ends = " \t\r\n,:[]{}\"/#";
constexpr std::string_view hidden_byte = "\uFDD0";  // Unicode reserves it for such use

bool is_among(int byte, std::string_view bytes) {
  return bytes.find(static_cast<char>(byte)) != bytes.npos;
}

// The code unit of a \uXXXX at the start of `text`, or -1.
int escaped_unit(std::string_view text) {
  if (text.size() < 6 || !text.starts_with("\\u")) return -1;
  std::uint16_t unit = 0;
  return std::from_chars(&text[2], text.data() + 6, unit, 16).ptr == text.data() + 6 ? unit : -1;
}

bool starts_with_key(std::string_view text) {
  const std::size_t end = text.starts_with('"') ? text.find_first_of("\"\n", 1) : text.npos;
  return end != text.npos && text[end] == '"' && trim(text.substr(end + 1)).starts_with(':');
}

// Whether what follows a quote is what follows a member. A key with no comma before it counts, so
// that the missing comma is reported.
bool ends_member(std::string_view after) {
  const std::string_view rest = trim(after);
  if (rest.empty() || after.find('\n') < after.find(rest[0]) || starts_with_key(rest)) return true;
  const std::string_view next = trim(rest.substr(1));
  if (rest[0] == ',') return next.empty() || is_among(next[0], "}/#") || starts_with_key(next);
  return rest.starts_with("//") || rest.starts_with("/*") ||
         (rest[0] == '}' && (next.empty() || is_among(next[0], ",]}/#")));
}

}  // namespace

bool parse_number(std::string_view word, double& number) {
  if (word.starts_with('+')) word.remove_prefix(1);
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error == std::errc::result_out_of_range) {
    const bool tiny = word.find('-', 1) != std::string_view::npos;
    number = std::copysign(tiny ? 0 : HUGE_VAL, word.starts_with('-') ? -1 : 1);
  }
  return error != std::errc::invalid_argument && end == word.data() + word.size();
}

JsonRepair::JsonRepair(TextSource& source) : source_(source) {
  // Doubling keeps the repeated search linear.
  for (std::size_t wanted = 4096; wanted <= most_log_mebibytes << 20; wanted *= 2) {
    const std::string_view head = source_.ahead(wanted);
    const auto start = find_json_start(head, head.size() < wanted);
    if (!start && head.size() >= wanted) continue;
    line += std::ranges::count(head.substr(0, start.value_or(0)), '\n');
    source_.skip(start.value_or(0));
    if (skip_blanks_and_comments() != end_of_text) return;
    throw InputError(source_.name() + ": the file is empty");
  }
  fail(fmt::format("no JSON in the first {} MiB, the limit for log lines before it",
                   most_log_mebibytes));
}

void JsonRepair::fail(std::string_view message) const {
  throw InputError(fmt::format("{}:{}: {}", source_.name(), line, message));
}

void JsonRepair::fail_expecting(std::string_view expected) const {
  const bool is_numeric = !word.empty() && is_among(word.front(), "0123456789");
  fail(fmt::format("not valid JSON: expected {}, but found {}{}", expected,
                   write_json(masked_start(word, 30), false),
                   is_numeric ? "; if a locale grouped a number's digits (1,000) or gave it a "
                                "decimal comma, run the program again with LC_ALL=C"
                              : ""));
}

int JsonRepair::peek(std::size_t offset) {
  if (source_.position() - token_start_ > most_token_mebibytes << 20) {
    fail(fmt::format("too large: the limit for one string, comment or gap is {} MiB",
                     most_token_mebibytes));
  }
  const std::string_view text = source_.ahead(offset + 1);
  return offset < text.size() ? static_cast<unsigned char>(text[offset]) : end_of_text;
}

std::string JsonRepair::take_until(std::string_view stops) {
  std::string text;
  for (int byte = 0; (byte = peek()) != end_of_text && !is_among(byte, stops); source_.skip(1)) {
    text += static_cast<char>(byte);
  }
  return text;
}

int JsonRepair::skip_blanks_and_comments() {
  token_start_ = source_.position();
  for (;;) {
    const int byte = peek();
    if (byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r') {
      line += byte == '\n';
      source_.skip(1);
    } else if (byte == '#' || (byte == '/' && peek(1) == '/')) {
      take_until("\r\n");
    } else if (byte == '/' && peek(1) == '*') {
      for (source_.skip(2); peek() != '*' || peek(1) != '/'; source_.skip(1)) {
        if (peek() == end_of_text) fail("a /* comment is not closed");
        line += peek() == '\n';
      }
      source_.skip(2);
    } else {
      return byte;
    }
  }
}

std::string_view JsonRepair::next_token() {
  const bool after_opening = word == "[" || word == "{", after_colon = word == ":";
  const int byte = skip_blanks_and_comments();
  word.assign(byte == end_of_text ? 0 : 1, static_cast<char>(byte));
  token_ = word;
  if (byte == '"') {
    repair_string(allows_bare_quotes && after_colon);
  } else if (is_among(byte, word_ends)) {
    source_.skip(1);
  } else if (byte != end_of_text) {
    repair_word();
  }
  if (byte != ',' || after_opening) return token_;
  const int next = skip_blanks_and_comments();
  return next == ']' || next == '}' || next == end_of_text ? next_token() : token_;
}

// The blank keeps the library from looking ahead, and it refuses the question mark.
void JsonRepair::repair_word() {
  word = take_until(word_ends);
  const bool is_literal = word == "true" || word == "false" || word == "null";
  token_ = is_literal ? word : parse_number(word, number) ? "0 " : "?";
}

void JsonRepair::repair_string(bool may_hold_quotes) {
  constexpr std::size_t lookahead_bytes = 4096;
  hidden_bytes_.clear();
  source_.skip(1);
  for (;;) {
    const int byte = peek();
    if (byte == '"' && (!may_hold_quotes || ends_member(source_.ahead(lookahead_bytes).substr(1))))
      break;
    if (byte == '"') token_ += '\\';
    if (byte == end_of_text) return word.clear();
    if (byte == '\n') fail("not valid JSON: a string has no closing quote on its line");
    if (byte == '\\') {
      repair_escape();
      continue;
    }
    const std::string_view text = source_.ahead(U8_MAX_LENGTH);
    const Character character = first_character(text);
    if (byte < ' ' || !character.valid || text.starts_with(hidden_byte)) {
      hide_bytes(text.substr(0, character.bytes));
    } else {
      token_.append(text.data(), character.bytes);
    }
    source_.skip(character.bytes);
  }
  source_.skip(1);
  token_ += '"';
}

// What is no escape stays as it is, as in "C:\Users". Python writes half a surrogate pair for a
// byte of a file's name.
void JsonRepair::repair_escape() {
  const std::string_view text = source_.ahead(12);
  const int unit = escaped_unit(text);
  const bool is_pair = U16_IS_LEAD(unit) && U16_IS_TRAIL(escaped_unit(text.substr(6)));
  const bool is_letter = text.size() > 1 && is_among(text[1], "\"\\/bfnrt");
  const std::size_t length = is_pair ? 12 : unit >= 0 ? 6 : is_letter ? 2 : 1;
  if (length == 6 && (U16_IS_SURROGATE(unit) || unit == 0xFDD0)) {
    char bytes[U8_MAX_LENGTH];
    std::size_t count = 0;
    U8_APPEND_UNSAFE(bytes, count, unit);
    hide_bytes({bytes, count});
  } else {
    token_ += length == 1 ? "\\\\" : text.substr(0, length);
  }
  source_.skip(length);
}

void JsonRepair::hide_bytes(std::string_view bytes) {
  hidden_bytes_ += bytes;
  for (std::size_t i = 0; i < bytes.size(); ++i) token_ += hidden_byte;
}

void JsonRepair::restore_bytes(std::string& text) const {
  if (hidden_bytes_.empty()) return;
  std::string restored;
  std::size_t from = 0;
  for (const char byte : hidden_bytes_) {
    const std::size_t at = text.find(hidden_byte, from);
    restored.append(text, from, at - from) += byte;
    from = at + hidden_byte.size();
  }
  text = restored.append(text, from);
}

void JsonRepair::skip_trailing_logs(std::uint32_t first_line, bool after_container) {
  const std::uint32_t last_line = line;
  const int first = skip_blanks_and_comments();
  if (first != end_of_text && (!after_container || is_among(first, ",:]}\""))) {
    word = is_among(first, word_ends) ? std::string(1, static_cast<char>(first))
                                      : take_until(word_ends);
    fail_expecting(fmt::format("nothing after the value that ended on line {}", last_line));
  }
  for (int byte = 0; (byte = peek()) != end_of_text;) {
    if (is_among(byte, "\r\n")) {
      line += byte == '\n';
      source_.skip(1);
    } else if (opens_json(take_until("\r\n"))) {
      fail(fmt::format("a second JSON document follows the one on line {}; keep one per file",
                       first_line));
    }
  }
}

}  // namespace slowdiff
