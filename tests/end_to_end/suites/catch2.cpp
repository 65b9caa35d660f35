// Builds with versions 2 and 3 of Catch2. Each side's variables say what has changed.

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
#else
#define CATCH_CONFIG_MAIN
#define CATCH_CONFIG_ENABLE_BENCHMARKING
#include <catch2/catch.hpp>
#endif

#include <chrono>
#include <cstdlib>
#include <thread>
#include <utility>

namespace {

long setting(const char* name, long otherwise) {
  return std::getenv(name) != nullptr ? std::atol(std::getenv(name)) : otherwise;
}

[[gnu::noinline]] long parse(long steps) {
  for (long step = 0; step < steps; ++step) asm volatile("");
  return steps;
}

[[gnu::noinline]] long print(long steps) {
  for (long step = 0; step < steps; ++step) asm volatile("nop");
  return steps;
}

}  // namespace

TEST_CASE("a plain test") {
  CHECK(parse(1) == 1);
}

TEST_CASE("unreliable", "[risky]") {
  if (setting("CRASH", 0) != 0) std::abort();
  BENCHMARK("after") {
    return parse(100);
  };
}

TEST_CASE("text, [both] ways", "[text]") {
  const long steps = setting("STEPS", 10'000), others = setting("OTHERS", 500'000);
  BENCHMARK("print") {
    return print(others);
  };
  SECTION("short") {
    BENCHMARK("parse") {
      return parse(steps);
    };
  }
}

namespace {

void one_benchmark() {
  BENCHMARK("b") {
    return parse(10'000);
  };
}

void repeated_benchmarks() {
  const long steps = GENERATE(10'000, 20'000);
  SECTION("s") {
    BENCHMARK("b") {
      return parse(steps);
    };
  }
}

void fills_a_cache() {
  bool is_filled = false;
  BENCHMARK("b") {
    if (!std::exchange(is_filled, true)) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return parse(1);
  };
}

void not_chosen() {
  std::abort();
}

// Names that mean something else in a filter.
const bool are_registered = [] {
  if (setting("COLD", 0) != 0) {
    REGISTER_TEST_CASE(fills_a_cache, "cold");
  }
  if (setting("AWKWARD", 0) == 0) return false;
  for (const char* name :
       {"exclude:odd", "~odd", "-odd", "#odd", "a, [b] \\ \"c\"", "star*", "*"}) {
    REGISTER_TEST_CASE(one_benchmark, name, "[odd]");
  }
  REGISTER_TEST_CASE(repeated_benchmarks, "generated", "[odd]");
  REGISTER_TEST_CASE(one_benchmark, "hidden", "[!benchmark]");
  REGISTER_TEST_CASE(not_chosen, "starfish", "[.]");
  REGISTER_TEST_CASE(not_chosen, "HIDDEN", "[.]");
  return true;
}();

}  // namespace
