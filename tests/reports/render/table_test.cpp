#include "reports/render/outline/table.hpp"

#include <doctest/doctest.h>

#include "support/text.hpp"

namespace slowdiff {
namespace {

Table times(const char* second_name) {
  return {{{"case"}, {"time", Align::unit}, {"note", Align::right, 1}},
          {{{{"a"}, {"6.13 ms", Tone::bad}, {"x"}}}, {{{second_name}, {"120 s"}, {"y"}}}}};
}

TEST_CASE("printable spells out controls and stray bytes, and keeps the rest") {
  CHECK(printable("é漢 \"q\" \\") == "é漢 \"q\" \\");
  CHECK(printable("\x01\x1b[2J\n\x7f") == R"(\x01\x1b[2J\n\x7f)");
  CHECK(printable("\xff \xc0\x80 \xed\xa0\x80 \xe6\xbc") ==
        R"(\xff \xc0\x80 \xed\xa0\x80 \xe6\xbc)");
  CHECK(printable("\xc2\x9b \xef\xbf\xbf") == "\\u009b \\uffff");
}

TEST_CASE("widths count terminal columns") {
  CHECK(display_width("µs") == 2);
  CHECK(display_width("漢字") == 4);
  CHECK(display_width("e\u0301") == 1);
}

TEST_CASE("shorten keeps both ends and whole characters") {
  CHECK(shorten("abcdefghij", 10) == "abcdefghij");
  CHECK(shorten("abcdefghijk", 10) == "abcdef…ijk");
  CHECK(shorten("漢字漢字漢字", 10) == "漢字漢…字");
  CHECK(shorten("abc", 0) == "…");
}

TEST_CASE("wrap breaks at spaces and keeps a long word whole") {
  CHECK(join(wrap("one two three /a/long/path end", 7), "|") == "one two|three|/a/long/path|end");
}

TEST_CASE("numbers line up whatever their units") {
  CHECK(format_table(times("漢"), {}) ==
        "case     time  note\n"
        "a     6.13 ms     x\n"
        "漢     120 s      y\n");
}

TEST_CASE("a long name first costs a spare column, then gets a line to itself") {
  CHECK(format_table(times("0123456789"), {.columns = 20}) ==
        "case           time\n"
        "a           6.13 ms\n"
        "0123456789   120 s\n");
  CHECK(format_table(times("0123456789abcdef"), {.columns = 20}) ==
        "case      time  note\n"
        "a      6.13 ms     x\n"
        "0123456789abcdef\n"
        "        120 s      y\n");
}

TEST_CASE("colour changes no spacing") {
  const std::string table = format_table(times("b"), {.color = true});
  CHECK(table.find("\na     \033[1;31m6.13 ms\033[0m     x\n") != std::string::npos);
}

TEST_CASE("prose hangs from its lead") {
  CHECK(format_lines({{"the first line wraps under itself", Tone::plain, "cliff"}},
                     {.columns = 30}) ==
        "cliff  the first line wraps\n"
        "       under itself\n");
}

}  // namespace
}  // namespace slowdiff
