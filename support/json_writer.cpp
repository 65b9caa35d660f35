// nlohmann/json escapes the text. Its own layout would give every sample a line, and its numbers
// are not the shortest, so stored files would change and grow.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "support/json_text.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

class JsonWriter {
 public:
  JsonWriter(bool indented, const LongList& list) : indented_(indented), list_(list) {}

  void write(const Value& value, std::size_t depth) {
    const auto is_figure = [](const Value& item) {
      return item.is(Value::Kind::number) || item.is(Value::Kind::null);
    };
    if (&value == list_.stand_in) {
      write_all("[]", list_.size, false, depth, [&](auto i) { write(list_.item(i), depth + 1); });
    } else if (value.is(Value::Kind::array)) {
      write_all("[]", value.items().size(), std::ranges::all_of(value.items(), is_figure), depth,
                [&](std::size_t i) { write(value.items()[i], depth + 1); });
    } else if (value.is(Value::Kind::object)) {
      write_all("{}", value.members().size(), false, depth, [&](std::size_t i) {
        write_text(value.members()[i].key);
        out += indented_ ? ": " : ":";
        write(value.members()[i].value, depth + 1);
      });
    } else if (value.is(Value::Kind::string)) {
      write_text(value.text());
    } else if (value.is(Value::Kind::number) && std::isfinite(value.number())) {
      write_number(value.number());
    } else {
      out += !value.is(Value::Kind::boolean) ? "null" : value.boolean() ? "true" : "false";
    }
  }

  std::string out;

 private:
  void write_all(const char* brackets, std::size_t count, bool one_line, std::size_t depth,
                 const std::function<void(std::size_t)>& write_one) {
    const bool breaks = indented_ && !one_line && count > 0;
    out += brackets[0];
    for (std::size_t i = 0; i < count; ++i) {
      if (i > 0) out += indented_ && one_line ? ", " : ",";
      if (breaks) out.append(1, '\n').append(2 * depth + 2, ' ');
      write_one(i);
    }
    if (breaks) out.append(1, '\n').append(2 * depth, ' ');
    out += brackets[1];
  }

  // Most text needs no escape, and a call to the library costs more than all the rest.
  void write_text(std::string_view text) {
    const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    if (std::ranges::all_of(text, is_plain)) {
      out.append(1, '"').append(text) += '"';
    } else {
      out += nlohmann::json(valid_utf8(text)).dump();
    }
  }

  void write_number(double number) {
    char digits[32];
    const bool whole = std::abs(number) < 1e18 && number == std::trunc(number);
    const auto written =
        whole ? std::to_chars(digits, std::end(digits), static_cast<std::int64_t>(number))
              : std::to_chars(digits, std::end(digits), number);
    out.append(digits, written.ptr);
  }

  bool indented_;
  const LongList& list_;
};

}  // namespace

std::string write_json(const Value& value, bool indented, const LongList& list) {
  JsonWriter writer(indented, list);
  writer.write(value, 0);
  if (indented) writer.out += '\n';
  return std::move(writer.out);
}

}  // namespace slowdiff
