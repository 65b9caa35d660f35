#include "support/json_repair.hpp"

#include <fmt/core.h>
#include <unicode/utf16.h>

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
constexpr std::size_t lookahead_bytes = 4096;
constexpr std::string_view word_ends = " \t\r\n,:[]{}\"/#";

// The code unit of a \uXXXX at the start of `text`, or -1.
int escaped_unit(std::string_view text) {
  if (text.size() < 6 || !text.starts_with("\\u")) return -1;
  std::uint16_t unit = 0;
  return std::from_chars(&text[2], text.data() + 6, unit, 16).ptr == text.data() + 6 ? unit : -1;
}

// 0 if `text` starts with no escape. A backslash is then text, as in "C:\Users", or before half a
// surrogate pair, which Python writes for a byte of a file's name.
std::size_t escape_length(std::string_view text) {
  if (text.size() < 2 || text[0] != '\\') return 0;
  if (is_one_of(text[1], "\"\\/bfnrt")) return 2;
  const int unit = escaped_unit(text);
  if (U16_IS_LEAD(unit) && U16_IS_TRAIL(escaped_unit(text.substr(6)))) return 12;
  return unit < 0 || U16_IS_SURROGATE(unit) ? 0 : 6;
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
  if (rest[0] == ',') return next.empty() || is_one_of(next[0], "}/#") || starts_with_key(next);
  return rest.starts_with("//") || rest.starts_with("/*") ||
         (rest[0] == '}' && (next.empty() || is_one_of(next[0], ",]}/#")));
}

// The offset of the closing quote, or of the end of the line if there is none.
std::size_t end_of_string(std::string_view text, bool is_raw) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\n') return at;
    if (text[at] == '"' && (!is_raw || ends_member(text.substr(at + 1, lookahead_bytes))))
      return at;
    if (escape_length(text.substr(at)) == 2) ++at;
  }
  return text.npos;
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
    if (!skip_blanks_and_comments().empty()) return;
    throw InputError(source_.name() + ": the file is empty");
  }
  fail(fmt::format("no JSON in the first {} MiB, the limit for log lines before it",
                   most_log_mebibytes));
}

void JsonRepair::fail(std::string_view message) const {
  throw InputError(fmt::format("{}:{}: {}", source_.name(), line, message));
}

void JsonRepair::fail_expecting(std::string_view expected) const {
  const bool is_numeric = !word.empty() && is_one_of(word.front(), "0123456789");
  fail(fmt::format("not valid JSON: expected {}, but found {}{}", expected,
                   write_json(masked_start(word, 30), false),
                   is_numeric ? "; if a locale grouped a number's digits (1,000) or gave it a "
                                "decimal comma, run the program again with LC_ALL=C"
                              : ""));
}

// Consumes the text up to the offset that `find_end` finds in it, or all if there is none.
std::string_view JsonRepair::take(const auto& find_end) {
  for (std::size_t wanted = 2 * lookahead_bytes;; wanted *= 2) {
    const std::string_view text = source_.ahead(wanted), taken = text.substr(0, find_end(text));
    if (source_.position() + taken.size() - token_start_ > most_token_mebibytes << 20) {
      fail(fmt::format("too large: the limit for one string, comment or gap is {} MiB",
                       most_token_mebibytes));
    }
    if (text.size() >= wanted && taken.size() + lookahead_bytes > text.size()) continue;
    line += std::ranges::count(taken, '\n');
    source_.skip(taken.size());
    return taken;
  }
}

std::string_view JsonRepair::take_until(std::string_view stops) {
  return take([&](std::string_view text) { return text.find_first_of(stops); });
}

// Returns the byte after them, or nothing at the end.
std::string_view JsonRepair::skip_blanks_and_comments() {
  for (token_start_ = source_.position();;) {
    take([](std::string_view text) { return text.find_first_not_of(" \t\r\n"); });
    const std::string_view next = source_.ahead(2);
    if (next.starts_with('#') || next.starts_with("//")) {
      take_until("\r\n");
    } else if (next.starts_with("/*")) {
      take([](std::string_view text) { return text.find("*/", 2); });
      if (at_end()) fail("a /* comment is not closed");
      source_.skip(2);
    } else {
      return next.substr(0, 1);
    }
  }
}

std::string_view JsonRepair::next_token() {
  previous = word.empty() ? '\0' : word[0];
  token_ = word = skip_blanks_and_comments();
  if (word.empty()) return token_;
  if (!is_one_of(word[0], word_ends)) {
    word = take_until(word_ends);
    // The blank keeps the library from looking ahead, and it refuses the question mark.
    const bool is_literal = word == "true" || word == "false" || word == "null";
    return token_ = is_literal ? word : parse_number(word, number) ? "0 " : "?";
  }
  source_.skip(1);
  if (word == "\"") repair_string(is_unescaped && previous == ':');
  if (word != "," || is_one_of(previous, "[{")) return token_;
  const std::string_view next = skip_blanks_and_comments();
  if (!next.empty() && next != "]" && next != "}") return token_;
  word = previous;  // the comma is a trailing one, and is dropped
  return next_token();
}

void JsonRepair::repair_string(bool is_raw) {
  const std::string_view bytes = take([&](auto text) { return end_of_string(text, is_raw); });
  const std::string valid = valid_utf8(bytes);
  const bool is_damaged = !is_raw && valid != bytes;
  if (at_end()) return word.clear();
  if (is_damaged) fail("a string holds bytes that are not UTF-8; save the file as UTF-8");
  if (source_.ahead(1)[0] == '\n')
    fail("not valid JSON: a string has no closing quote on its line");
  for (std::string_view text = valid; !text.empty();) {
    const std::size_t length = std::max<std::size_t>(escape_length(text), 1);
    const auto byte = static_cast<unsigned char>(text[0]);
    const bool needs_escape = length == 1 && (byte < ' ' || byte == '"' || byte == '\\');
    token_ += needs_escape ? fmt::format("\\u{:04x}", byte) : text.substr(0, length);
    text.remove_prefix(length);
  }
  source_.skip(1);
  token_ += '"';
}

void JsonRepair::skip_trailing_logs(std::uint32_t first_line, bool after_container) {
  const std::uint32_t last_line = line;
  word = skip_blanks_and_comments();
  if (!word.empty() && (!after_container || is_one_of(word[0], ",:]}\""))) {
    if (!is_one_of(word[0], word_ends)) word = take_until(word_ends);
    fail_expecting(fmt::format("nothing after the value that ended on line {}", last_line));
  }
  while (!at_end()) {
    if (opens_json(take_until("\r\n"))) {
      fail(fmt::format("a second JSON document follows the one on line {}; keep one per file",
                       first_line));
    }
    take([](std::string_view text) { return text.find_first_not_of("\r\n"); });
  }
}

}  // namespace slowdiff
