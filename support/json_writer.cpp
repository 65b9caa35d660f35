#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "support/json_text.hpp"

namespace slowdiff {
namespace {

// The length of the well-formed multi-byte UTF-8 character that `text` starts with, or 0.
std::size_t character_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (text.size() < length) return 0;
  char32_t code = lead & (0x7F >> length);
  for (std::size_t at = 1; at < length; ++at) {
    if ((text[at] & 0xC0) != 0x80) return 0;
    code = code << 6 | (text[at] & 0x3F);
  }
  constexpr char32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < least[length] || code > 0x10FFFF || is_surrogate ? 0 : length;
}

bool is_plain(char byte) {
  return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

// An invalid byte becomes the text \xff, so that names which differ only there stay distinct.
std::string escape(unsigned char byte) {
  constexpr std::string_view meanings = "\"\\\n\r\t", letters = "\"\\nrt";
  const std::size_t index = meanings.find(static_cast<char>(byte));
  if (index != std::string_view::npos) return {'\\', letters[index]};
  return byte < 0x80 ? fmt::format("\\u{:04x}", byte) : fmt::format("\\\\x{:02x}", byte);
}

void write_string(std::string_view text, std::string& out) {
  out += '"';
  while (!text.empty()) {
    std::size_t length = 0;
    while (length < text.size() && is_plain(text[length])) ++length;
    if (length == 0) length = character_length(text);
    out += length > 0 ? text.substr(0, length) : std::string_view(escape(text[0]));
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  out += '"';
}

void write_number(double number, std::string& out) {
  if (!std::isfinite(number)) {
    out += "null";
    return;
  }
  char digits[32];
  const bool whole = std::abs(number) < 1e18 && number == std::trunc(number);
  const auto written =
      whole ? std::to_chars(digits, std::end(digits), static_cast<std::int64_t>(number))
            : std::to_chars(digits, std::end(digits), number);
  out.append(digits, written.ptr);
}

class JsonWriter {
 public:
  explicit JsonWriter(bool indented) : indented_(indented) {}

  void write(const Value& value, std::size_t depth) {
    switch (value.kind()) {
      case Value::Kind::null:
        out += "null";
        return;
      case Value::Kind::boolean:
        out += value.boolean() ? "true" : "false";
        return;
      case Value::Kind::number:
        return write_number(value.number(), out);
      case Value::Kind::string:
        return write_string(value.text(), out);
      case Value::Kind::array:
        return write_array(value.items(), depth);
      case Value::Kind::object:
        return write_object(value.members(), depth);
    }
  }

  std::string out;

 private:
  void start_line(std::size_t depth) {
    if (indented_) out.append(1, '\n').append(2 * depth, ' ');
  }

  void write_array(const std::vector<Value>& items, std::size_t depth) {
    const bool one_line = std::all_of(items.begin(), items.end(), [](const Value& item) {
      return item.is(Value::Kind::number) || item.is(Value::Kind::null);
    });
    out += '[';
    for (const Value& item : items) {
      if (&item != items.data()) out += one_line && indented_ ? ", " : ",";
      if (!one_line) start_line(depth + 1);
      write(item, depth + 1);
    }
    if (!one_line) start_line(depth);
    out += ']';
  }

  void write_object(const std::vector<Value::Member>& members, std::size_t depth) {
    out += '{';
    for (const Value::Member& member : members) {
      if (&member != members.data()) out += ',';
      start_line(depth + 1);
      write_string(member.key, out);
      out += indented_ ? ": " : ":";
      write(member.value, depth + 1);
    }
    if (!members.empty()) start_line(depth);
    out += '}';
  }

  bool indented_;
};

}  // namespace

std::string write_json(const Value& value, bool indented) {
  JsonWriter writer(indented);
  writer.write(value, 0);
  if (indented) writer.out += '\n';
  return std::move(writer.out);
}

}  // namespace slowdiff
