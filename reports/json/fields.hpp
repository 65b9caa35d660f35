#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/model/environment.hpp"
#include "support/value.hpp"

namespace slowdiff {

// A number, also one in quotes. It may be NaN or infinite.
std::optional<double> number_in(const Value& value);
// Any value as text: a string as it is, a list joined by spaces, an object as JSON.
std::string text_of(const Value& value);
// Adds a value under `key`, or an object's members under "key.member". Empty ones are left out.
void add_facts(Environment& environment, const std::string& key, const Value& value);

// A value with the file and key that it came from. Null counts as absent. Each accessor throws
// InputError "FILE:LINE: "KEY" must be ..." for a value of the wrong kind.
class Field {
 public:
  // All three must outlive it.
  Field(const Value& value, const std::string& file, std::string_view key = {})
      : value_(&value), file_(&file), key_(key), line_(value.line()) {}

  explicit operator bool() const { return !value_->is(Value::Kind::null); }
  const Value& value() const { return *value_; }
  const std::string& file() const { return *file_; }

  // A member, which may be absent. One given twice with two values is an error.
  Field operator[](std::string_view key) const;
  Field item(const Value& item) const { return {item, *file_, key_}; }
  Field member(const Value::Member& member) const { return {member.value, *file_, member.key}; }

  // These need the value to be present.
  const Field& required() const;
  double number() const;  // finite
  double amount() const;  // and not negative
  std::uint64_t count() const;
  bool boolean() const;
  const std::string& text() const;

  // These give nothing for an absent value, and the first also for NaN and infinity.
  std::optional<double> optional_number() const;
  const std::vector<Value>& items() const;
  const std::vector<Value::Member>& members() const;
  std::vector<double> amounts() const;

  [[noreturn]] void fail(std::string_view message) const;
  [[noreturn]] void must_be(std::string_view expected) const;

 private:
  const Value* value_;
  const std::string* file_;
  std::string_view key_;
  std::uint32_t line_;  // of the parent, for an absent member
};

// Refuses the case at `place` if a file already has as many as the limit allows.
void check_case_limit(std::size_t cases_so_far, const Field& place);

}  // namespace slowdiff
