#include "app/workers/stepper/step_lines.hpp"

#include <doctest/doctest.h>

namespace slowdiff {
namespace {

TEST_CASE("a step's line counts once, however it is cut up, coloured or ended") {
  const std::string text = "step 1\r\nother\n\x1b[1;32mstep 2\x1b[0m\rno step 3\nstep 4";
  for (std::size_t cut = 0; cut <= text.size(); ++cut) {
    StepLines lines(R"(^step \d$)");
    const std::uint64_t first = lines.add(text.substr(0, cut));
    CHECK(first + lines.add(text.substr(cut)) == 2);
  }
}

TEST_CASE("only the start of a long line is matched") {
  StepLines lines("^step.*x$");
  CHECK(lines.add("step" + std::string(1'000'000, 'x') + "y\n") == 1);
}

}  // namespace
}  // namespace slowdiff
