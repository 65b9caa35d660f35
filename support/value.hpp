#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace slowdiff {

// A JSON value that remembers its line, so that errors can point at it.
class Value {
 public:
  enum class Kind : std::uint8_t { null, boolean, number, string, array, object };
  struct Member;

  Value();
  Value(bool boolean);
  Value(double number);
  template <std::integral Integer>
  Value(Integer number) : Value(static_cast<double>(number)) {}
  Value(std::string text);
  Value(const char* text);
  Value(const Value&);
  Value(Value&&) noexcept;
  Value& operator=(const Value&);
  Value& operator=(Value&&) noexcept;
  ~Value();

  static Value array();
  static Value object();

  Kind kind() const { return kind_; }
  bool is(Kind kind) const { return kind_ == kind; }
  // Counts from 1; 0 for a value that no file gave.
  std::uint32_t line() const { return line_; }

  // Each gives false, 0 or nothing for a value of another kind.
  bool boolean() const { return kind_ == Kind::boolean && number_ != 0; }
  double number() const { return kind_ == Kind::number ? number_ : 0; }
  // A string's text, or a parsed number's spelling.
  const std::string& text() const { return text_; }
  const std::vector<Value>& items() const { return items_; }
  const std::vector<Member>& members() const { return members_; }  // in the file's order
  const Value* find(std::string_view key) const;

  Value& push(Value item);
  // Adds or replaces a member, and returns this object, so that calls chain.
  Value& set(std::string key, Value value);
  // The same for a key known to be new. Unlike `set` and `find`, it takes constant time.
  Value& append(std::string key, Value value);

 private:
  friend class JsonReader;
  friend class FastItemReader;

  Kind kind_ = Kind::null;
  std::uint32_t line_ = 0;
  double number_ = 0;
  std::string text_;
  std::vector<Value> items_;
  std::vector<Member> members_;
};

struct Value::Member {
  std::string key;
  Value value;
};

}  // namespace slowdiff
