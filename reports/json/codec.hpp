#pragma once

#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "reports/json/fields.hpp"
#include "reports/model/document.hpp"

// Each struct lists its fields once, in a `describe(Codec&, T&)` that serves reading and writing.
namespace slowdiff::json {

class Codec;

inline constexpr int format_version = 1;
inline constexpr std::string_view report_format = "slowdiff.report", diff_format = "slowdiff.diff",
                                  bisect_format = "slowdiff.bisect",
                                  history_format = "slowdiff.history";

// A document's "format" and "version". Reading refuses a newer version.
void describe_format(Codec& codec, std::string_view format);

void describe(Codec& codec, Place& place);
void describe(Codec& codec, Finding& finding);
void describe(Codec& codec, Shard& shard);
void describe(Codec& codec, Site& site);
void describe(Codec& codec, Profile& profile);
void describe(Codec& codec, GpuActivity& gpu);
void describe(Codec& codec, Case& measured);
void describe(Codec& codec, Report& report);
void describe(Codec& codec, CaseDiff& compared);
void describe(Codec& codec, Diff& diff);
void describe(Codec& codec, Bisection& bisection);
void describe(Codec& codec, CaseHistory& series);
void describe(Codec& codec, History& history);

// Types that are not written as an object of named fields.
Value encode(const Interval& interval);
Value encode(const Extent& extent);
Value encode(const Param& param);
Value encode(Status status);
Value encode(Verdict verdict);
void decode(const Field& field, Interval& interval);
void decode(const Field& field, Extent& extent);
void decode(const Field& field, Param& param);
void decode(const Field& field, Status& status);
void decode(const Field& field, Verdict& verdict);
void decode(const Field& field, Environment& environment);
void decode(const Field& field, Figures& figures);

template <class T>
Value encode(const T& value);
template <class T>
void decode(const Field& field, T& value);

class Codec {
 public:
  // The member called `deferred` is written as null, for the caller to fill in.
  explicit Codec(Value& output, std::string_view deferred = {})
      : output_(&output), deferred_(deferred) {}
  explicit Codec(const Field& input) : input_(&input) {}

  // The object being read, or null when writing.
  const Field* input() const { return input_; }

  // Is written even when empty, and keeps its default when a file lacks it.
  template <class T>
  void always(const char* key, T& member) {
    if (output_) {
      output_->append(key, !deferred_.empty() && key == deferred_ ? Value() : encode(member));
    } else if (const Field found = (*input_)[key]) {
      decode(found, member);
    }
  }

  // Is left out when it is absent, empty, false or 0.
  template <class T>
  void field(const char* key, T& member) {
    if (input_ || holds_something(member)) always(key, member);
  }

  template <class T>
  void required(const char* key, T& member) {
    if (input_) (*input_)[key].required();
    always(key, member);
  }

 private:
  template <class T>
  static bool holds_something(const T& member) {
    if constexpr (requires { member.empty(); }) {
      return !member.empty();
    } else {
      return static_cast<bool>(member);
    }
  }

  Value* output_ = nullptr;
  std::string_view deferred_;
  const Field* input_ = nullptr;
};

template <class T>
Value encode(const T& value) {
  if constexpr (std::is_constructible_v<Value, T>) {
    return Value(value);
  } else if constexpr (requires { value.has_value(); }) {
    return value ? encode(*value) : Value();
  } else if constexpr (requires { typename T::mapped_type; }) {
    Value object = Value::object();
    for (const auto& [key, member] : value) object.append(key, encode(member));
    return object;
  } else if constexpr (requires { value.begin(); }) {
    Value array = Value::array();
    for (const auto& item : value) array.push(encode(item));
    return array;
  } else {
    Value object = Value::object();
    Codec writer(object);
    describe(writer, const_cast<T&>(value));  // a writer changes nothing
    return object;
  }
}

template <class T>
void decode(const Field& field, T& value) {
  if constexpr (std::is_same_v<T, Value>) {
    value = field.value();
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = field.text();
  } else if constexpr (std::is_same_v<T, bool>) {
    value = field.boolean();
  } else if constexpr (std::is_same_v<T, double>) {
    value = field.number();
  } else if constexpr (std::is_integral_v<T>) {
    value = static_cast<T>(field.count());
  } else if constexpr (requires { value.has_value(); }) {
    if (field) decode(field, value.emplace());
  } else if constexpr (requires { typename T::mapped_type; }) {
    for (const Value::Member& member : field.members()) {
      if (const Field entry = field.member(member)) decode(entry, value[member.key]);
    }
  } else if constexpr (requires { value.begin(); }) {
    for (const Value& item : field.items()) decode(field.item(item), value.emplace_back());
  } else {
    Codec reader(field);
    describe(reader, value);
  }
}

}  // namespace slowdiff::json
