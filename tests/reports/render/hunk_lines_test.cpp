#include "reports/render/outline/hunk_lines.hpp"

#include <doctest/doctest.h>

#include "reports/render/outline/causes.hpp"

namespace slowdiff {
namespace {

Finding edit_at(int line,
                const char* hunk = "@@ -7,3 +9,4 @@\n a();\n-\tb();\n+\tc();\n+\ta();\n }") {
  Finding found{.kind = FindingKind::changed_code, .source = Place{"f", "f.c", line}};
  return found.with("hunk", hunk);
}

// As "+10"; empty if no line is.
std::string blamed_in(const Finding& found) {
  for (const HunkLine& line : hunk_lines(found)) {
    if (line.is_blamed) return line.mark + std::to_string(line.number);
  }
  return "";
}

TEST_CASE("the blamed line is the quoted one, on either side") {
  CHECK(blamed_in(edit_at(10).with("text", "c();")) == "+10");
  CHECK(blamed_in(edit_at(8).with("text", "b();")) == "-8");
  CHECK(blamed_in(edit_at(9).with("text", "a();")) == " 9");
  CHECK(blamed_in(edit_at(11).with("text", "a();")) == "+11");
  CHECK(blamed_in(edit_at(99).with("text", "c();")) == "+10");
  CHECK(blamed_in(edit_at(10).with("text", "far_away();")).empty());
}

TEST_CASE("without a quote, the blamed line goes by its number") {
  CHECK(blamed_in(edit_at(10)) == "+10");
  CHECK(blamed_in(edit_at(99)).empty());
}

TEST_CASE("the changes of a hunk lose their common indentation") {
  CHECK(changes_of(hunk_lines(edit_at(10))) == "- b();\n+ c();\n+ a();");
  CHECK(changes_of(hunk_lines(edit_at(1, "@\n+\n-  \n@@ +"))).empty());
}

TEST_CASE("a quote that was cut is made whole, whatever quotes it holds") {
  Finding found{.message = R"x(f "x" now runs "puts("a…", most in puts)x"};
  CHECK(whole_message(found) == found.message);
  found.with("text", R"x(puts("abc");)x");
  CHECK(whole_message(found) == R"x(f "x" now runs "puts("abc");", most in puts)x");
}

}  // namespace
}  // namespace slowdiff
