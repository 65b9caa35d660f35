#include "reports/json/fields.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "support/error.hpp"
#include "support/json_text.hpp"
#include "support/secrets.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

using Kind = Value::Kind;

const Value absent;

std::string brief_description(const Value& value) {
  if (value.is(Kind::array)) return "a list";
  if (value.is(Kind::object)) return "an object";
  if (value.is(Kind::number) && !value.text().empty()) return value.text().substr(0, 40);
  return write_json(value.is(Kind::string) ? masked_start(value.text(), 40) : value, false);
}

}  // namespace

std::optional<double> number_in(const Value& value) {
  if (value.is(Kind::number)) return value.number();
  std::string_view text = value.text();
  while (text.starts_with(' ') || text.starts_with('+')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::string text_of(const Value& value) {
  if (value.is(Kind::string) || !value.text().empty()) return value.text();
  if (value.is(Kind::null)) return {};
  if (value.is(Kind::number)) return plain_number(value.number());
  if (!value.is(Kind::array)) return write_json(value, false);
  std::string joined;
  for (const Value& item : value.items()) {
    if (!joined.empty()) joined += ' ';
    joined += text_of(item);
  }
  return joined;
}

void add_facts(Environment& environment, const std::string& key, const Value& value) {
  constexpr std::size_t longest_prefix = 200;
  if (value.is(Kind::object)) {
    const std::string prefix = key.substr(0, longest_prefix) + ".";
    for (const auto& [name, member] : value.members())
      add_facts(environment, prefix + name, member);
  } else if (std::string text = text_of(value); !text.empty()) {
    environment[key] = std::move(text);
  }
}

Field Field::operator[](std::string_view key) const {
  Field found(absent, *file_, key);
  found.line_ = line_;
  for (const Value::Member& candidate : members()) {
    if (candidate.key != key) continue;
    if (found && write_json(found.value(), false) != write_json(candidate.value, false)) {
      member(candidate).fail(fmt::format(
          "duplicate key \"{}\", also on line {} with another value; keep one", key, found.line_));
    }
    found = member(candidate);
  }
  return found;
}

const Field& Field::required() const {
  if (!*this) fail(fmt::format("\"{}\" is missing or null; give it a value", key_));
  return *this;
}

double Field::number() const {
  const std::optional<double> number = required().optional_number();
  if (!number) must_be("a finite number");
  return *number;
}

double Field::amount() const {
  const double amount = number();
  if (amount < 0) must_be("0 or more");
  return amount;
}

std::uint64_t Field::count() const {
  const double count = amount();
  if (count >= 0x1p63) must_be("less than 2^63");
  return static_cast<std::uint64_t>(std::round(count));
}

bool Field::boolean() const {
  if (value_->is(Kind::boolean)) return value_->boolean();
  const std::string& text = required().value().text();
  if (text != "true" && text != "false" && text != "1" && text != "0") must_be("true or false");
  return text == "true" || text == "1";
}

const std::string& Field::text() const {
  if (!required().value().is(Kind::string) && !value_->is(Kind::number)) must_be("text");
  return value_->text();
}

std::optional<double> Field::optional_number() const {
  if (!*this) return std::nullopt;
  const std::optional<double> number = number_in(*value_);
  if (!number) must_be("a plain number, such as 0.25");
  return std::isfinite(*number) ? number : std::nullopt;
}

const std::vector<Value>& Field::items() const {
  if (*this && !value_->is(Kind::array)) must_be("a list, [...]");
  return value_->items();
}

const std::vector<Value::Member>& Field::members() const {
  if (*this && !value_->is(Kind::object)) must_be("an object, {...}");
  return value_->members();
}

std::vector<double> Field::amounts() const {
  std::vector<double> amounts;
  amounts.reserve(items().size());
  for (const Value& each : items()) amounts.push_back(item(each).amount());
  return amounts;
}

void Field::fail(std::string_view message) const {
  throw InputError(fmt::format("{}:{}: {}", *file_, line_, message));
}

void Field::must_be(std::string_view expected) const {
  const std::string subject = key_.empty() ? "the value" : write_json(std::string(key_), false);
  fail(fmt::format("{} must be {}, not {}", subject, expected, brief_description(*value_)));
}

void check_case_limit(std::size_t cases_so_far, const Field& place) {
  constexpr std::size_t most_cases = 250'000;
  if (cases_so_far < most_cases) return;
  place.fail(fmt::format("too many cases: the limit is {}; split the suite", most_cases));
}

}  // namespace slowdiff
