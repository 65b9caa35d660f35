#include "probes/stacks/program_image.hpp"

#include <doctest/doctest.h>

#include <cstdlib>
#include <fstream>

#include "support/strings.hpp"
#include "support/temporary_folder.hpp"

using namespace slowdiff;

namespace {

constexpr std::string_view program = R"(#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
/* before */
int rounds = 2, counts[64];
static int twice(int x) { return 2 * x; }
static int thrice(int x) { return 3 * x; }
int (*volatile chosen[])(int) = {twice, thrice};
__attribute__((noinline)) double work(int n) {
  switch (n) {
    case 0: return rand();
    case 1: return puts("a text that is long");
    case 2: return counts[rounds] * 1.5;
    case 3: return chosen[0](n);
    case 4: counts[3] = 7; return 1;
    case 5: return putchar(n);
  }
  return 0;
}
int main(int n, char** words) { return work(n) > 100; }
)";

ProgramImage built(std::string_view text, const std::string& flags) {
  const TemporaryFolder folder("slowdiff-test-");
  const std::string path = folder.path() + "/a";
  std::ofstream(path + ".c") << text;
  const std::string command = "cc -O2 " + flags + " " + path + ".c -o " + path;
  REQUIRE(std::system(command.c_str()) == 0);  // NOLINT(cert-env33-c)
  return read_image(path).value();
}

}  // namespace

#ifdef __x86_64__
TEST_CASE("code that only moved is the same, and any other edit is a change") {
  for (const std::string flags : {"-fpie -pie", "-fno-pie -no-pie"}) {
    CAPTURE(flags);
    const ProgramImage base = built(program, flags);
    const auto edited = [&](const char* from, const char* to) {
      return compare_images(base, built(replaced(program, from, to), flags));
    };
    const MachineCodeDiff moved = edited(
        "/* before */", "int more[99] = {1}; int unused(void) { return system(\"a\") + more[1]; }");
    CHECK(join({moved.changed.begin(), moved.changed.end()}, " ") == "");
    CHECK(moved.same.at("work") != 0);

    CHECK(edited("rounds = 2", "rounds = 3").changed.contains("rounds"));
    CHECK(edited("> 100", "> 101").changed.contains("main"));
    CHECK(edited("{twice, thrice}", "{thrice, twice}").changed.contains("chosen"));
    CHECK(edited("1.5", "2.5").changed.contains("work"));
    CHECK(edited("is long", "is lone").changed.contains("work"));
    CHECK(edited("rand()", "getpid()").changed.contains("work"));
    CHECK(edited("counts[3]", "counts[4]").changed.contains("work"));
  }
}
#endif

TEST_CASE("what is no program has no image") {
  CHECK(!read_image("README.md"));
  CHECK(!read_image("/no/such/file"));
}
