#include <doctest/doctest.h>

#include "probes/stacks/perf_map.hpp"
#include "probes/stacks/py_spy_output.hpp"
#include "probes/stacks/source_paths.hpp"

using namespace slowdiff;

TEST_CASE("py-spy's stacks are read past a command with semicolons and lines") {
  const auto stacks = read_py_spy_output(
      "process 7:\"python -c import a; b\nc (d:1) 4\n\";thread (7): MainThread;"
      "<module> (<string>:1);A.f (/my (old) app/a.py:12) 31\n");
  REQUIRE(stacks.size() == 1);
  CHECK(stacks[0].thread == "7");
  CHECK(stacks[0].samples == 31);
  CHECK(stacks[0].frames ==
        std::vector<Place>{{"<module>", "<string>", 1}, {"A.f", "/my (old) app/a.py", 12}});
}

TEST_CASE("a worker's own frames and its time between regions are left out") {
  auto stacks = read_py_spy_output(
      "thread (7);main (/own/w.py:1);Worker.run_region (/own/w.py:2);f (/a.py:3) 30\n"
      "thread (7);main (/own/w.py:1);Worker.run_region (/own/w.py:4) 10\n"
      "thread (7);main (/own/w.py:1);tear_down (/a.py:9) 50\n");
  CHECK(keep_regions(stacks, "/own/") == 0.75);
  REQUIRE(stacks.size() == 1);
  CHECK(stacks[0].frames == std::vector<Place>{{"f", "/a.py", 3}});
}

TEST_CASE("a helper that stands still is dropped, but not a main thread that does") {
  auto stacks = read_py_spy_output(
      "thread (9);sleep (/a.py:1) 100\nthread (10);serve (/a.py:2) 98\n"
      "thread (11);handle (/a.py:3) 45\nthread (12);handle (/a.py:3) 45\n");
  drop_idle_helpers(stacks);
  REQUIRE(stacks.size() == 3);
  CHECK(stacks[1].thread == "11");
}

TEST_CASE("a perf map names a function alike in every tier") {
  const PerfMap map(
      "100 20 JS:~get size /x/node_modules/p/a b.js:12:5\n"
      "0x200 20 LazyCompile:*get size file:///x/node_modules/p/a b.js:12\n300 8 RegExp:a+\n");
  CHECK(map.at(0x110)->functions[0].place == Place{"get size", "p/a b.js", 12});
  CHECK(map.at(0x200)->functions == map.at(0x110)->functions);
  CHECK(map.at(0x300)->functions[0].place.function == "RegExp:a+");
  CHECK(map.at(0x120) == nullptr);
  CHECK(map.at(0x10) == nullptr);
}

TEST_CASE("a path is given from its installation's root") {
  CHECK(path_from_root("/no/lib/python3.11/site-packages/a/__init__.py") == "a/__init__.py");
  CHECK(path_from_root("/no/lib/python3.11/json/decoder.py") == "json/decoder.py");
  CHECK(path_from_root("/no/project/src/a.c", "/no/project") == "src/a.c");
  CHECK(is_system_source("/no/lib/python3.11/json/decoder.py"));
  CHECK_FALSE(is_system_source("/usr/lib/python3/dist-packages/a.py"));
  CHECK_FALSE(is_system_source("/usr/src/app/a.py"));
}
