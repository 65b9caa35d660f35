#include "reports/json/codec.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/model/names.hpp"
#include "support/error.hpp"
#include "support/secrets.hpp"
#include "support/units.hpp"

namespace slowdiff::json {
namespace {

template <class Enum, class Names>
Enum decode_word(const Field& field, const Names& names) {
  const std::string& word = field.text();
  const auto found = std::find(names.begin(), names.end(), word);
  if (found == names.end()) {
    const std::string shown = masked_start(word, 40);
    field.fail(fmt::format("unknown word \"{}\"; {}", shown,
                           suggest(shown, {names.begin(), names.end()})));
  }
  return static_cast<Enum>(found - names.begin());
}

}  // namespace

void describe_format(Codec& codec, std::string_view format) {
  std::string name(format);
  double version = format_version;
  codec.always("format", name);
  codec.always("version", version);
  if (version > format_version) {
    (*codec.input())["version"].fail(
        fmt::format("{} version {} is newer than this slowdiff, which reads version {}; upgrade it",
                    format, plain_number(version), format_version));
  }
}

Value encode(const Interval& interval) {
  return Value::array().push(interval.low).push(interval.high);
}

Value encode(const Param& param) {
  return param.number ? Value(*param.number) : Value(param.text);
}

Value encode(Status status) {
  return name_of(status);
}

Value encode(Verdict verdict) {
  return name_of(verdict);
}

// An end with no bound is null.
void decode(const Field& field, Interval& interval) {
  if (field.items().size() != 2) field.must_be("two numbers, [low, high]");
  interval.low = field.item(field.items()[0]).optional_number().value_or(0);
  interval.high = field.item(field.items()[1]).optional_number().value_or(HUGE_VAL);
}

void decode(const Field& field, Param& param) {
  const Value& value = field.value();
  if (value.is(Value::Kind::number) && std::isfinite(value.number())) param.number = value.number();
  param.text = param.number ? plain_number(*param.number) : text_of(value);
}

void decode(const Field& field, Status& status) {
  status = decode_word<Status>(field, status_names);
}

void decode(const Field& field, Verdict& verdict) {
  verdict = decode_word<Verdict>(field, verdict_names);
}

void decode(const Field& field, Environment& environment) {
  for (const auto& [key, value] : field.members()) {
    if (value.is(Value::Kind::string)) {
      environment[key] = value.text();
    } else {
      add_facts(environment, key, value);
    }
  }
}

// A figure that is no finite number was not measured.
void decode(const Field& field, Figures& figures) {
  for (const Value::Member& member : field.members()) {
    if (const auto number = field.member(member).optional_number()) figures[member.key] = *number;
  }
}

}  // namespace slowdiff::json
