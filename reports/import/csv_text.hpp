#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/text_source.hpp"

namespace slowdiff {

// A CSV table among other lines, a line at a time.
class CsvLines {
 public:
  explicit CsvLines(TextSource& text) : text_(text) {}

  // False at the end.
  bool next();
  const std::string& line() const { return line_; }
  // Those of this line, and of the next ones while a quote is open.
  std::vector<std::string> cells(char separator);
  // Throws InputError, with the file and the line.
  [[noreturn]] void fail(const std::string& what) const;

 private:
  bool append_line();

  TextSource& text_;
  std::string line_;
  std::size_t number_ = 0;
};

// Numbers as any locale writes them. Only the other numbers of a file tell what "1.234" is.
class LocalNumbers {
 public:
  void learn_from(std::string_view text);
  std::optional<double> read(std::string_view text) const;

 private:
  bool groups(char mark) const;

  std::string groupers_, decimal_marks_;
  bool keeps_zeros_ = false;  // as in "1.500000"
};

}  // namespace slowdiff
