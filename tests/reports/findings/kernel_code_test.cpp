#include "reports/findings/causes/kernel_code.hpp"

#include <doctest/doctest.h>

namespace slowdiff {
namespace {

PlacedFrame at_line(int line) {
  return {{.file = "k.cu", .line = line}};
}

CodeTally loads(int count, int bytes = 4) {
  return {{{{Operation::shared_load, "LDS", bytes}, count}}};
}

std::string first_message(const CodeByLine& base, const CodeByLine& head,
                          KernelTime time = KernelTime::unknown) {
  const std::vector<CodeChange> changes = kernel_code_changes("k(float*)", base, head, time);
  return changes.empty() ? "" : changes.front().finding.message;
}

TEST_CASE("lines that moved are paired by their code") {
  const CodeByLine base{{at_line(1), loads(40)}, {at_line(2), loads(1)}};
  CHECK(first_message(base, {{at_line(2), loads(40)}, {at_line(9), loads(1)}}).empty());
  CHECK(first_message(base, {{at_line(2), loads(40)}, {at_line(9), loads(3)}}) ==
        "k (k.cu:9) has more memory operations: shared loads 41 -> 43");
}

TEST_CASE("a line that is gone is the base's") {
  CHECK(
      first_message({{at_line(1), loads(40)}, {at_line(2), loads(1)}}, {{at_line(1), loads(40)}}) ==
      "k (k.cu:2), as the base numbers it, has fewer memory operations: shared loads 41 -> 40");
}

TEST_CASE("a saving does not explain a slower kernel") {
  CodeByLine base{{at_line(1), loads(8)}}, head{{at_line(1), loads(2, 16)}};
  base[at_line(1)].immediates[{4}] = head[at_line(1)].immediates[{128}] = 1;
  CHECK(first_message(base, head).starts_with("k (k.cu:1) gained vector accesses"));
  CHECK(first_message(base, head, KernelTime::faster) == first_message(base, head));
  CHECK(first_message(base, head, KernelTime::slower) ==
        "k (k.cu:1) has another constant: 4 -> 128");
}

}  // namespace
}  // namespace slowdiff
