#include "app/sources/brace_statements.hpp"

#include <doctest/doctest.h>

#include "reports/findings/causes/code_diff.hpp"
#include "reports/findings/causes/hunk.hpp"
#include "support/strings.hpp"

using namespace slowdiff;

namespace {

SampledSources sources_of(std::string_view text) {
  SourceFile file{.statements = brace_statements(text)};
  for (const std::string_view line : split(text, '\n')) file.lines.emplace_back(line);
  return {{std::make_shared<SourceFile>(std::move(file))}};
}

// Each of the head's changed lines, with its function and the line to blame: "3 f 2".
std::string changes(std::string_view base, std::string_view head) {
  const SampledSources after = sources_of(head);
  const CodeDiff diff(sources_of(base), after);
  std::vector<std::string> found;
  for (int number = 1; number <= std::ssize(after.files[0]->lines); ++number) {
    const CodeDiff::Line line = diff.at(1, 0, number);
    if (line.changed_at == 0) continue;
    found.push_back(std::to_string(number) + " " + line.function->id.second + " " +
                    std::to_string(line.changed_at));
  }
  return join(found, "; ");
}

CodeDiff::Function function_at(std::string_view base, std::string_view head, int line) {
  return *CodeDiff(sources_of(base), sources_of(head)).at(1, 0, line).function;
}

constexpr std::string_view plain =
    "int sum(int n) {\n"
    "  int total = 0;\n"
    "  for (int i = 0; i < n; ++i)\n"
    "    total += work(i, \"}\");\n"
    "  return total;\n"
    "}";

}  // namespace

TEST_CASE("an added statement is the only change") {
  CHECK(changes(plain, replaced(plain, "  return", "  check(n);\n  return")) == "5 sum 5");
  CHECK(changes(plain, replaced(plain, "\"}\"", "\"{\"")) == "4 sum 4");
}

TEST_CASE("a loop's head is blamed for its body") {
  CHECK(changes(plain, replaced(plain, "i < n", "i < 2 * n")) == "3 sum 3; 4 sum 3");
}

TEST_CASE("layout, comments, braces and renaming are no change") {
  const std::string_view restyled =
      "/* { */ int\nadd_up(int count)\n{\n"
      "\tint all=0; // }\n"
      "\tfor(int k=0;k<count;++k){ all+=work(k,\n\"}\"); }\n"
      "\treturn all;\n}";
  CHECK(changes(plain, restyled) == "");
  CHECK_FALSE(function_at(plain, restyled, 5).is_changed);
  CHECK_FALSE(function_at(plain, replaced(plain, "total", "all"), 4).is_changed);
}

TEST_CASE("another callee or constant is a change, though it looks like a renaming") {
  CHECK(changes(plain, replaced(plain, "work", "toil")) == "4 sum 4");
  CHECK(changes("void f() {\n x = a * SMALL;\n}", "void f() {\n x = a * LARGE;\n}") == "2 f 2");
}

TEST_CASE("a removed statement changes its function, and no line") {
  const std::string guarded = replaced(plain, "  int total", "  if (known) return 1;\n  int total");
  CHECK(changes(guarded, plain) == "");
  CHECK(function_at(guarded, plain, 4).is_changed);
  CHECK_FALSE(function_at(guarded, plain, 4).is_new);
  CHECK(function_at("", plain, 4).is_new);
}

TEST_CASE("functions are found in classes, after initialisers, and in JavaScript") {
  const auto name = [](std::string_view text) { return function_at("", text, 2).id.second; };
  CHECK(name("namespace v8 { struct Reader : Base { int size() const {\nreturn 1; } }; }") ==
        "Reader.size");
  CHECK(name("Reader::Reader() : first{1}, second{2} {\nopen(); }") == "Reader.Reader");
  CHECK(name("template <class T> bool operator<(T a, T b) {\nreturn less(a, b); }") == "operator<");
  CHECK(name("const parse = (text) => {\nreturn text\n}") == "parse");
}

TEST_CASE("a hunk shows the change that is nearest to the line") {
  const SourceFile base{.lines = {"1", "2", "3", "4", "5", "old"}};
  const SourceFile head{.lines = {"0", "1", "2", "3", "4", "5", "new"}, .edits = "+     -+"};
  CHECK(hunk_near(base, head, true, 7) == "@@ -4,3 +5,3 @@\n 4\n 5\n-old\n+new");
  CHECK(hunk_near(base, head, true, 2) == "@@ -1,2 +1,3 @@\n+0\n 1\n 2");
  CHECK(hunk_near(base, base, true, 1) == "");
}

TEST_CASE("in Go, a line's end ends a statement") {
  const std::vector<Statement> statements = brace_statements(
      "const K = 1\nvar Sink uint64\nfunc Spin(n int) {\n  x := n +\n    1\n"
      "  for i := f(); i < n; i++ {\n    x++\n  }\n  Sink = x\n}\n",
      LineEnds::as_in_go);
  std::vector<int> first_lines;
  first_lines.reserve(statements.size());
  for (const Statement& statement : statements) first_lines.push_back(statement.first_line);
  CHECK(first_lines == std::vector{1, 2, 3, 4, 6, 7, 9});
  CHECK(statements.at(2).name == "Spin");
}

TEST_CASE("a function that was extracted from another is a part of it") {
  const std::string_view extracted =
      "static int add(int n) {\n"
      "  int total = 0;\n"
      "  for (int i = 0; i < n; ++i)\n"
      "    total += work(i, \"}\");\n"
      "  check(n);\n"
      "  return total;\n"
      "}\n"
      "int sum(int n) { return add(n); }";
  CHECK(changes(plain, extracted) == "5 sum 5; 8 sum 8");
}

TEST_CASE("an edit knows its branch") {
  const std::string_view text =
      "void f() {\n  if (a) {\n    g(1);\n  } else\n    g(2);\n  g(3);\n}";
  const auto branches = [&](const char* call) {
    return function_at(text, replaced(text, call, "h()"), 1).edited_branches;
  };
  CHECK(branches("g(1)") == std::set<std::string>{"if ( a )"});
  CHECK(branches("g(2)") == std::set<std::string>{"if ( a )\nelse"});
  CHECK(branches("g(3)") == std::set<std::string>{""});
}
