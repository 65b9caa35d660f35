// Three uses of fmt, for Google Benchmark or, with -DCATCH2, for Catch2.

#define FMT_HEADER_ONLY
#include <fmt/chrono.h>
#include <fmt/format.h>

#include <ctime>
#include <string>

namespace {

std::string integer() {
  return fmt::format("{}", 123456789);
}

std::string fixed_point() {
  return fmt::format("{:.20f}", 1234.5678);
}

std::string date() {
  static const std::tm day{.tm_mday = 2, .tm_mon = 3, .tm_year = 124};
  return fmt::format("{:%a %b %d %X}", day);
}

}  // namespace

#ifdef CATCH2
#include <catch2/catch_all.hpp>

TEST_CASE("fmt") {
  BENCHMARK("integer") {
    return integer();
  };
  BENCHMARK("fixed_point") {
    return fixed_point();
  };
  BENCHMARK("date") {
    return date();
  };
}
#else
#include <benchmark/benchmark.h>

void format(benchmark::State& state, std::string (*work)()) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(work());
}

BENCHMARK_CAPTURE(format, integer, integer);
BENCHMARK_CAPTURE(format, fixed_point, fixed_point);
BENCHMARK_CAPTURE(format, date, date);
BENCHMARK_MAIN();
#endif
