#include "app/passes/kernel_time.hpp"

#include <doctest/doctest.h>

namespace slowdiff {
namespace {

TEST_CASE("only a slowdown counts as throttling, whatever the clock") {
  const auto throttled = [](std::uint64_t reasons) {
    const std::vector<ClockReading> readings{{150, 345, reasons}};
    return throttled_megahertz(readings, {100, 200});
  };
  for (const std::uint64_t slowdown : {0x4, 0x8, 0x20, 0x40, 0x80, 0x42}) {
    CHECK(throttled(slowdown) == 345U);
  }
  for (const std::uint64_t other : {0x0, 0x1, 0x2, 0x5, 0x10, 0x100}) CHECK_FALSE(throttled(other));
}

TEST_CASE("a slowdown counts during the work, or beside work that no reading fell into") {
  const std::vector<ClockReading> readings{{100, 900, 0x4}, {200, 1980, 0}, {300, 1980, 0}};
  CHECK_FALSE(throttled_megahertz(readings, {150, 250}));
  CHECK_FALSE(throttled_megahertz(readings, {210, 220}));
  CHECK(throttled_megahertz(readings, {110, 120}) == 900U);
  CHECK_FALSE(throttled_megahertz({}, {110, 120}));
}

TEST_CASE("throttled samples are dropped and counted while others remain") {
  const ThrottledClock hot{900, 1980};
  const KernelTimes times = unthrottled_times({1, 2, 3}, {hot, std::nullopt, hot});
  CHECK(times.samples == std::vector<double>{2});
  CHECK(times.throttled_count == 2);
}

}  // namespace
}  // namespace slowdiff
