#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "scenarios/scenario_file.hpp"

namespace slowdiff {

// "a list", "a string"
const char* kind_name(const Value& value);

// Reads the values of a file that users write. It throws InputError, with the file and the line.
class FieldReader {
 protected:
  explicit FieldReader(std::string source) : source_(std::move(source)) {}

  std::string place(const Value& value) const;
  std::string place(const Value& value, std::string_view key) const;
  [[noreturn]] void refuse(const Value& value, const std::string& problem) const;
  [[noreturn]] void wrong_type(const Value& value, std::string_view key, const char* wanted) const;
  void check_keys(const Value& object, const std::vector<std::string>& known) const;
  Template text(const Value& value, std::string_view key) const;
  Template required_text(const Value& value, std::string_view key) const;
  // A string, or the spelling of a number or boolean.
  Template scalar(const Value& value, std::string_view key) const;
  CommandTemplate command(const Value& value, std::string_view key) const;

 private:
  std::string source_;
};

}  // namespace slowdiff
