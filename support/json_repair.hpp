#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "support/text_source.hpp"

namespace slowdiff {

// Also reads NaN and infinity, in each spelling that C, Python and JavaScript print.
bool parse_number(std::string_view word, double& number);

// Turns JSON as people save it (docs/formats.md) into strict JSON for the library. It works a token
// at a time, so that the line is known, and the text after a token can be read by other means.
// It drops comments too, since it has to find them to tell a trailing comma or a string.
class JsonRepair {
 public:
  // Skips the log lines before the JSON.
  explicit JsonRepair(TextSource& source);

  // The next token, or nothing at the end. A number comes as 0 and is kept in `word`, since the
  // library would refuse NaN, and forget that 3.10 was not spelt 3.1.
  std::string_view next_token();
  void skip_trailing_logs(std::uint32_t first_line, bool after_container);

  bool at_end() { return source_.ahead(1).empty(); }
  [[noreturn]] void fail(std::string_view message) const;
  [[noreturn]] void fail_expecting(std::string_view expected) const;

  std::string word;   // the last token as the file has it, or the quote that opens it
  char previous = 0;  // the first byte of the token before it
  double number = 0;
  std::uint32_t line = 1;
  bool is_unescaped = false;  // a member's text may be raw bytes, as in "name": "load "a" now"

 private:
  std::string_view take(const auto& find_end);
  std::string_view take_until(std::string_view stops);
  std::string_view skip_blanks_and_comments();
  void repair_string(bool is_raw);

  TextSource& source_;
  std::string token_;
  std::uint64_t token_start_ = 0;
};

}  // namespace slowdiff
