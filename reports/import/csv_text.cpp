#include "reports/import/csv_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/tokenizer.hpp>
#include <charconv>
#include <cmath>

#include "support/error.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t longest_csv_row = 16 << 20;

enum class Mark { none, decimal, grouper, either };

// Spaces of any width, and apostrophes, only ever group digits.
std::string without_spacers(std::string_view text) {
  std::string plain(text);
  std::erase_if(plain, [](char byte) { return byte == ' ' || byte == '\'' || (byte & 0x80) != 0; });
  return plain;
}

// What the last point or comma is.
Mark last_mark_of(std::string_view number) {
  const std::size_t first = number.find_first_of(".,"), last = number.find_last_of(".,");
  if (last == npos) return Mark::none;
  if (first != last) return number[first] == number[last] ? Mark::grouper : Mark::decimal;
  const bool may_group = number.size() - last == 4 && last >= 1 && last <= 3 && number[0] != '0';
  return may_group ? Mark::either : Mark::decimal;
}

}  // namespace

bool CsvLines::append_line() {
  if (text_.ahead(1).empty()) return false;
  ++number_;
  for (std::string_view piece; !(piece = text_.ahead(1)).empty();) {
    const auto end =
        std::ranges::find_if(piece, [](char byte) { return byte == '\n' || byte == '\r'; });
    line_.append(piece.begin(), end);
    text_.skip(end - piece.begin());
    if (line_.size() > longest_csv_row) fail("the row is over 16 MiB long; export it again");
    if (end == piece.end()) continue;
    text_.skip(text_.ahead(2).starts_with("\r\n") ? 2 : 1);
    break;
  }
  return true;
}

bool CsvLines::next() {
  line_.clear();
  return append_line();
}

std::vector<std::string> CsvLines::cells(char separator) {
  for (std::size_t counted = 0, quotes = 0;;) {
    quotes += std::ranges::count(std::string_view(line_).substr(counted), '"');
    counted = line_.size();
    if (quotes % 2 == 0) break;
    if (!append_line()) fail("the file ends inside quotes, so it was cut short; export it again");
  }
  const boost::escaped_list_separator<char> rules("", std::string(1, separator), "\"");
  std::vector<std::string> cells;
  for (const std::string& cell : boost::tokenizer(line_, rules)) cells.emplace_back(trim(cell));
  return cells;
}

void CsvLines::fail(const std::string& what) const {
  throw InputError(fmt::format("{}:{}: {}", text_.name(), number_, what));
}

void LocalNumbers::learn_from(std::string_view text) {
  if (text.find_first_of(".,") == npos || text.find_first_not_of("0123456789.,") != npos) return;
  const Mark mark = last_mark_of(text);
  const char first = text[text.find_first_of(".,")], last = text[text.find_last_of(".,")];
  // An address such as 127.0.0.1 is no number.
  const bool ends_in_a_group = text.size() - text.find_last_of(".,") == 4;
  if ((first != last || (mark == Mark::grouper && ends_in_a_group)) && !is_one_of(first, groupers_))
    groupers_ += first;
  if (mark == Mark::decimal && !is_one_of(last, decimal_marks_)) decimal_marks_ += last;
  constexpr std::size_t printf_decimals = 6;
  keeps_zeros_ |= text.ends_with('0') && text.size() - text.find_last_of(".,") > printf_decimals;
}

// Three decimals are what a spreadsheet leaves of six. And printf writes a point in any locale, so
// a file can use one mark in both ways.
bool LocalNumbers::groups(char mark) const {
  if (!groupers_.empty()) return is_one_of(mark, groupers_);
  return keeps_zeros_ || !is_one_of(mark, decimal_marks_);
}

std::optional<double> LocalNumbers::read(std::string_view text) const {
  std::string number = without_spacers(text);
  const Mark mark = last_mark_of(number);
  const std::size_t last = number.find_last_of(".,");
  const bool is_decimal = mark == Mark::decimal || (mark == Mark::either && !groups(number[last]));
  const std::string fraction = is_decimal ? "." + number.substr(last + 1) : "";
  if (is_decimal) number.resize(last);
  std::erase_if(number, [](char byte) { return byte == '.' || byte == ','; });
  number += fraction;
  double value = 0;
  const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), value);
  const bool is_whole = error == std::errc() && end == number.data() + number.size();
  return is_whole && std::isfinite(value) && value >= 0 ? std::optional(value) : std::nullopt;
}

}  // namespace slowdiff
