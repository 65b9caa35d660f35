#include <doctest/doctest.h>

#include "probes/counts/line_counts.hpp"
#include "probes/heap/heap_log.hpp"

using namespace slowdiff;

TEST_CASE("the peak of a heap is what is live at once, and half a last line is left out") {
  const HeapLog log(
      "M 1000 100 0 /lib/a b.so\n"
      "A 1 aa 10 1010 1020\n"
      "A 2 bb 20 1030\n"
      "Stack (most recent call first):\n"
      "  File \"/x/m.py\", line 7 in step\n"
      "  File \"<stmt>\", line 1 in stmt\n"
      "F 3 aa\n"
      "A 4 aa 8 1010 1020\n"
      "A 5 cc fff");
  CHECK(log.mappings.at(0).path == "/lib/a b.so");
  CHECK(log.peak().time_ns == 2);
  CHECK(log.peak().weight == 0x30);
  REQUIRE(log.stacks.size() == 2);
  CHECK(log.stacks[1].python.at(0) == Place{"step", "/x/m.py", 7});
  CHECK(log.allocations.back().stack == 0);
}

TEST_CASE("a line's count leaves out what it calls, and inlined code keeps its own file") {
  const LineCounts counts = read_line_counts(
      "events: Ir\nfl=a.c\nfn=main\n3 10\ncfn=f\ncalls=2 8\n3 500\nfi=b.h\n9 5\nfn=f\n8 500\n"
      "summary: 515\n");
  CHECK(counts.total == 515);
  CHECK(counts.lines.at({"main", "a.c", 3}) == 10);
  CHECK(counts.lines.at({"main", "b.h", 9}) == 5);
  CHECK(counts.lines.at({"f", "a.c", 8}) == 500);
}
