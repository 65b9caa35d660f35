// The same work as spin.c and empty_plugin.c, under Google Benchmark. $STEPS sets its size.
#include <benchmark/benchmark.h>

#include <cstdlib>

#include "spin.h"

namespace {

void compute(benchmark::State& state) {
  const char* text = std::getenv("STEPS");
  std::uint64_t steps = text != nullptr ? std::strtoull(text, nullptr, 10) : 0;
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(steps);
    benchmark::DoNotOptimize(spin(steps));
  }
}

void empty(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) asm volatile("");
}

}  // namespace

BENCHMARK(compute);
BENCHMARK(empty);
BENCHMARK_MAIN();
