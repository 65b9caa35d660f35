// A parser of our own, because the libraries refuse what real result files hold (`-nan`, `inf`,
// raw control bytes, invalid UTF-8, unescaped Windows paths), and a filter that mended those
// first would have to do all of this lexing itself. It also keeps lines and numbers' spellings,
// and reads streamed items into one reused Value, so that they cost no allocation.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "support/error.hpp"
#include "support/json_among_logs.hpp"
#include "support/json_text.hpp"
#include "support/text_source.hpp"

namespace slowdiff {
namespace {

constexpr int most_nesting = 200;
constexpr std::size_t most_log_mebibytes = 16;
constexpr std::size_t most_token_mebibytes = 64;
constexpr std::size_t most_held_values = 4'000'000;
constexpr std::size_t most_held_text_mebibytes = 256;
constexpr int end_of_text = -1;

using ByteSet = std::array<bool, 256>;

constexpr ByteSet all_bytes_but(std::string_view excluded) {
  ByteSet set{};
  set.fill(true);
  for (const char byte : excluded) set[static_cast<unsigned char>(byte)] = false;
  return set;
}

constexpr ByteSet string_bytes = all_bytes_but("\"\\\n");
constexpr ByteSet word_bytes = all_bytes_but(" \t\r\n,:[]{}\"/#");
constexpr ByteSet line_bytes = all_bytes_but("\r\n");

// Also reads NaN and infinity, in each spelling that C, Python and JavaScript print.
bool parse_number(std::string_view word, double& number) {
  if (word.starts_with('+')) word.remove_prefix(1);
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error == std::errc::result_out_of_range) {
    const bool tiny = word.find('-', 1) != std::string_view::npos;
    number = std::copysign(tiny ? 0 : HUGE_VAL, word.starts_with('-') ? -1 : 1);
  }
  return error != std::errc::invalid_argument && end == word.data() + word.size();
}

}  // namespace

class JsonParser {
 public:
  JsonParser(TextSource source, const ItemConsumer* consume)
      : source_(std::move(source)), consume_(consume) {}

  Value parse_document() {
    skip_leading_logs();
    if (next_token() == end_of_text) throw InputError(source_.name() + ": the file is empty");
    parse_value(top_, 0);
    skip_trailing_logs();
    if (!consume_) refuse_repeated_keys(top_);
    return std::move(top_);
  }

 private:
  struct Held {
    std::size_t values = 0;
    std::size_t text_bytes = 0;
  };

  [[noreturn]] void fail(std::string_view message) const {
    throw InputError(fmt::format("{}:{}: {}", source_.name(), line_, message));
  }

  [[noreturn]] void fail_expecting(std::string_view expected, std::string found = {}) {
    if (peek() == end_of_text && (found.empty() || held_.values > 1)) {
      fail("the JSON ends early: the file is truncated, or a bracket or quote is not closed");
    }
    if (found.empty()) take_while(word_bytes, found);
    if (found.empty()) found = *cursor_;
    found.resize(std::min<std::size_t>(found.size(), 30));
    fail(fmt::format("not valid JSON: expected {}, but found {}", expected,
                     write_json(found, false)));
  }

  int peek() {
    return cursor_ != end_ || refill() ? static_cast<unsigned char>(*cursor_) : end_of_text;
  }

  bool refill() {
    const std::string_view piece = source_.next_piece();
    cursor_ = piece.data();
    end_ = cursor_ + piece.size();
    bytes_since_value_ += piece.size();
    if (bytes_since_value_ > most_token_mebibytes << 20) {
      fail(fmt::format("too large: the limit for one string, comment or gap is {} MiB",
                       most_token_mebibytes));
    }
    return !piece.empty();
  }

  void take_while(const ByteSet& wanted, std::string& text) {
    do {
      const char* stop = cursor_;
      while (stop != end_ && wanted[static_cast<unsigned char>(*stop)]) ++stop;
      text.append(cursor_, stop - cursor_);
      cursor_ = stop;
    } while (cursor_ == end_ && refill());
  }

  std::string take_line() {
    std::string line;
    take_while(line_bytes, line);
    return line;
  }

  void skip_leading_logs() {
    std::optional<std::size_t> start;
    for (bool whole = false; !start && !whole;) {
      if (head_.size() >= most_log_mebibytes << 20) {
        fail(fmt::format("no JSON in the first {} MiB, the limit for log lines before it",
                         most_log_mebibytes));
      }
      // Doubling keeps the repeated search linear.
      const std::size_t wanted = std::min(2 * head_.size(), most_log_mebibytes << 20);
      while (!whole && head_.size() <= wanted) {
        const std::string_view piece = source_.next_piece();
        head_ += piece;
        whole = piece.empty();
      }
      start = find_json_start(head_, whole);
    }
    const char* const first = head_.data();
    cursor_ = first + start.value_or(0);
    end_ = first + head_.size();
    line_ += std::count(first, cursor_, '\n');
  }

  void skip_trailing_logs() {
    const std::uint32_t last_line = line_;
    const int first = next_token();
    if (first == end_of_text) return;
    const bool is_container = top_.is(Value::Kind::object) || top_.is(Value::Kind::array);
    if (!is_container || std::string_view(",:]}\"").find(*cursor_) != std::string_view::npos) {
      fail_expecting(fmt::format("nothing after the value that ended on line {}", last_line));
    }
    for (; peek() != end_of_text; skip_blanks()) {
      if (opens_json(take_line())) {
        fail(fmt::format("a second JSON document follows the one on line {}; keep one per file",
                         top_.line_));
      }
    }
  }

  int skip_blanks() {
    do {
      for (const char* at = cursor_; at != end_; ++at) {
        if (*at == ' ') continue;
        if (*at == '\n') {
          ++line_;
        } else if (*at != '\r' && *at != '\t') {
          cursor_ = at;
          return static_cast<unsigned char>(*at);
        }
      }
    } while (refill());
    return end_of_text;
  }

  void skip_comment() {
    const bool is_hash = *cursor_++ == '#';
    if (is_hash || peek() == '/') {
      take_line();
      return;
    }
    if (peek() != '*') fail_expecting("a comment, // or /*");
    ++cursor_;
    for (int previous = 0, byte = 0; previous != '*' || byte != '/'; ++cursor_) {
      previous = byte;
      byte = peek();
      if (byte == end_of_text) fail("a /* comment is not closed");
      if (byte == '\n') ++line_;
    }
  }

  // The first byte of the next token, which is not yet taken.
  int next_token() {
    if (cursor_ != end_ && *cursor_ > '/') return *cursor_;
    for (;;) {
      const int byte = skip_blanks();
      if (byte != '/' && byte != '#') return byte;
      skip_comment();
    }
  }

  void parse_string(std::string& text) {
    for (++cursor_;;) {
      take_while(string_bytes, text);
      const int byte = peek();
      if (byte == end_of_text) fail_expecting("a closing quote");
      if (byte == '\n') fail("not valid JSON: a string has no closing quote on its line");
      ++cursor_;
      if (byte == '"') break;
      parse_escape(text);
    }
    held_.text_bytes += text.size();
  }

  // What is no escape stays as it is, as in "C:\Users".
  void parse_escape(std::string& text) {
    constexpr std::string_view letters = "\"\\/bfnrt", meanings = "\"\\/\b\f\n\r\t";
    const std::size_t index = letters.find(static_cast<char>(peek()));
    if (index != std::string_view::npos) {
      ++cursor_;
      text += meanings[index];
      return;
    }
    std::string escape = "\\";
    if (peek() == 'u') escape += *cursor_++;
    while (escape.size() > 1 && escape.size() < 6 && std::isxdigit(peek())) escape += *cursor_++;
    if (escape.size() < 6) {
      text += escape;
      return;
    }
    std::uint16_t unit = 0;
    std::from_chars(escape.data() + 2, escape.data() + 6, unit, 16);
    append_utf16_unit(text, unit);
  }

  void parse_word(Value& value) {
    std::string& word = value.text_;
    take_while(word_bytes, word);
    if (parse_number(word, value.number_)) {
      value.kind_ = Value::Kind::number;
      held_.text_bytes += word.size();
      return;
    }
    const std::string_view name = word;
    if (name != "true" && name != "false" && name != "null") {
      fail_expecting("a value (text needs double quotes)", word);
    }
    value.kind_ = name == "null" ? Value::Kind::null : Value::Kind::boolean;
    value.number_ = name == "true" ? 1 : 0;
    word.clear();
  }

  // Takes the comma or the closing bracket before the next element; a trailing comma is fine.
  bool has_element(bool first, char closing) {
    if (!first && next_token() != closing) {
      if (peek() != ',') fail_expecting(fmt::format("a comma or {}", closing));
      ++cursor_;
    }
    if (next_token() != closing) return true;
    ++cursor_;
    return false;
  }

  void parse_object(Value& object, int depth) {
    std::size_t count = 0;
    for (++cursor_; has_element(count == 0, '}'); ++count) {
      if (peek() != '"') fail_expecting("a key in double quotes");
      if (count == object.members_.size()) object.members_.emplace_back();
      Value::Member& member = object.members_[count];
      member.key.clear();
      parse_string(member.key);
      if (next_token() != ':') fail_expecting("a colon after the key");
      ++cursor_;
      parse_value(member.value, depth + 1);
    }
    object.members_.resize(count);
  }

  void parse_array(Value& array, int depth) {
    std::size_t count = 0;
    for (++cursor_; has_element(count == 0, ']'); ++count) {
      if (count == array.items_.size()) array.items_.emplace_back();
      parse_value(array.items_[count], depth + 1);
    }
    array.items_.resize(count);
  }

  void stream_array(Value& array, int depth) {
    const std::string_view key = depth == 0 ? std::string_view() : top_.members_.back().key;
    Value item;
    bool may_end = false;  // Chrome's trace format lets a bare array of events go without its `]`
    ++cursor_;
    for (bool first = true; has_element(first, ']'); first = false) {
      if (may_end && peek() == end_of_text) return;
      const Held before = held_;
      parse_value(item, depth + 1);
      if ((*consume_)(top_, key, item)) {
        held_ = before;
        may_end = depth == 0;
      } else {
        array.items_.push_back(std::exchange(item, Value()));
      }
      if (may_end && next_token() == end_of_text) return;
    }
  }

  void count_value(int depth) {
    bytes_since_value_ = 0;
    if (depth > most_nesting) {
      fail(fmt::format("nested too deeply: the limit is {} levels", most_nesting));
    }
    if (++held_.values > most_held_values || held_.text_bytes > most_held_text_mebibytes << 20) {
      fail(
          fmt::format("too large: the limit for one case, event or other part of a file is {} "
                      "values and {} MiB of text",
                      most_held_values, most_held_text_mebibytes));
    }
  }

  // `value` may hold an earlier item, whose storage is reused.
  void parse_value(Value& value, int depth) {
    count_value(depth);
    const int byte = next_token();
    value.line_ = line_;
    value.text_.clear();
    if (byte != '{') value.members_.clear();
    if (byte != '[') value.items_.clear();
    if (byte == '"') {
      value.kind_ = Value::Kind::string;
      parse_string(value.text_);
    } else if (byte == '{') {
      value.kind_ = Value::Kind::object;
      parse_object(value, depth);
    } else if (byte == '[') {
      value.kind_ = Value::Kind::array;
      const bool at_top = depth == 0 || (depth == 1 && top_.is(Value::Kind::object));
      if (at_top && consume_ != nullptr) return stream_array(value, depth);
      parse_array(value, depth);
    } else {
      parse_word(value);
    }
  }

  void refuse_repeated_keys(const Value& value) {
    for (const Value& item : value.items_) refuse_repeated_keys(item);
    if (value.members_.empty()) return;
    std::unordered_map<std::string_view, const Value*> seen;
    for (const auto& [key, member] : value.members_) {
      const auto [first, is_new] = seen.emplace(key, &member);
      if (!is_new && write_json(*first->second, false) != write_json(member, false)) {
        line_ = member.line_;
        fail(fmt::format("duplicate key {}, also on line {} with another value; keep one",
                         write_json(key, false), first->second->line_));
      }
      refuse_repeated_keys(member);
    }
  }

  TextSource source_;
  const ItemConsumer* consume_;
  std::string head_;  // the pieces read while looking for the start
  const char* cursor_ = nullptr;
  const char* end_ = nullptr;
  std::uint32_t line_ = 1;
  std::size_t bytes_since_value_ = 0;
  Held held_;
  Value top_;
};

Value parse_json(std::string_view text, const std::string& name) {
  return JsonParser(TextSource::from_memory(text, name), nullptr).parse_document();
}

Value read_json_file(const std::string& path) {
  return JsonParser(TextSource::open(path), nullptr).parse_document();
}

Value stream_json_file(const std::string& path, const ItemConsumer& consume) {
  return JsonParser(TextSource::open(path), &consume).parse_document();
}

}  // namespace slowdiff
