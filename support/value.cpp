#include "support/value.hpp"

#include <utility>

namespace slowdiff {

Value::Value() = default;
Value::Value(bool boolean) : kind_(Kind::boolean), number_(boolean ? 1 : 0) {}
Value::Value(double number) : kind_(Kind::number), number_(number) {}
Value::Value(std::string text) : kind_(Kind::string), text_(std::move(text)) {}
Value::Value(const char* text) : Value(std::string(text)) {}
Value::Value(const Value&) = default;
Value::Value(Value&&) noexcept = default;
Value& Value::operator=(const Value&) = default;
Value& Value::operator=(Value&&) noexcept = default;
Value::~Value() = default;

Value Value::array() {
  Value value;
  value.kind_ = Kind::array;
  return value;
}

Value Value::object() {
  Value value;
  value.kind_ = Kind::object;
  return value;
}

const Value* Value::find(std::string_view key) const {
  for (const Member& member : members_) {
    if (member.key == key) return &member.value;
  }
  return nullptr;
}

Value& Value::push(Value item) {
  kind_ = Kind::array;
  items_.push_back(std::move(item));
  return *this;
}

Value& Value::set(std::string key, Value value) {
  for (Member& member : members_) {
    if (member.key == key) {
      member.value = std::move(value);
      return *this;
    }
  }
  return append(std::move(key), std::move(value));
}

Value& Value::append(std::string key, Value value) {
  kind_ = Kind::object;
  members_.push_back({std::move(key), std::move(value)});
  return *this;
}

}  // namespace slowdiff
