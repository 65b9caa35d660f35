#include "scenarios/field_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "support/error.hpp"
#include "support/strings.hpp"
#include "support/units.hpp"

namespace slowdiff {

const char* kind_name(const Value& value) {
  static constexpr std::array names{"null",     "true or false", "a number",
                                    "a string", "a list",        "an object"};
  return names[static_cast<std::size_t>(value.kind())];
}

std::string FieldReader::place(const Value& value) const {
  return value.line() == 0 ? source_ : fmt::format("{}:{}", source_, value.line());
}

std::string FieldReader::place(const Value& value, std::string_view key) const {
  return fmt::format("{}: \"{}\"", place(value), key);
}

void FieldReader::refuse(const Value& value, const std::string& problem) const {
  throw InputError(place(value) + ": " + problem);
}

void FieldReader::wrong_type(const Value& value, std::string_view key, const char* wanted) const {
  refuse(value, fmt::format("\"{}\" must be {}, not {}", key, wanted, kind_name(value)));
}

void FieldReader::check_keys(const Value& object, const std::vector<std::string>& known) const {
  for (const auto& [key, value] : object.members()) {
    if (std::find(known.begin(), known.end(), key) != known.end()) continue;
    refuse(value, fmt::format("unknown key \"{}\"; {}", key, suggest(key, known)));
  }
}

Template FieldReader::text(const Value& value, std::string_view key) const {
  if (!value.is(Value::Kind::string)) wrong_type(value, key, "a string");
  return scalar(value, key);
}

Template FieldReader::required_text(const Value& value, std::string_view key) const {
  Template result = text(value, key);
  if (trim(result.text).empty())
    refuse(value, fmt::format("\"{}\" is empty; give it a value", key));
  return result;
}

Template FieldReader::scalar(const Value& value, std::string_view key) const {
  if (value.is(Value::Kind::boolean))
    return {value.boolean() ? "true" : "false", place(value, key)};
  if (!value.is(Value::Kind::string) && !value.is(Value::Kind::number)) {
    wrong_type(value, key, "a string or a number");
  }
  if (value.text().find('\0') != std::string::npos) {
    refuse(value, fmt::format("\"{}\" holds \\u0000, which no program can be given", key));
  }
  const bool unspelled = value.is(Value::Kind::number) && value.text().empty();
  return {unspelled ? plain_number(value.number()) : value.text(), place(value, key)};
}

CommandTemplate FieldReader::command(const Value& value, std::string_view key) const {
  if (value.is(Value::Kind::string)) {
    if (trim(value.text()).empty()) return {};
    return {.words = {text(value, key)}, .is_string = true};
  }
  if (!value.is(Value::Kind::array)) wrong_type(value, key, "a string or a list of words");
  CommandTemplate result;
  for (const Value& word : value.items()) {
    result.words.push_back(result.words.empty() ? required_text(word, key) : scalar(word, key));
  }
  return result;
}

}  // namespace slowdiff
