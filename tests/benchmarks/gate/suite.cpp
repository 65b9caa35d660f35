// A Google Benchmark suite of 20. FACTOR scales the work of checksum/1024.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <vector>

namespace {

std::vector<std::uint32_t> numbers(std::int64_t count) {
  std::vector<std::uint32_t> values(count);
  std::ranges::generate(values, std::mt19937(1));
  return values;
}

[[gnu::noinline]] std::uint32_t fold_words(const std::vector<std::uint32_t>& words) {
  std::uint32_t hash = 0;
  for (const std::uint32_t word : words) hash = (hash ^ word) * 16777619;
  return hash;
}

void checksum(benchmark::State& state) {
  const char* factor = state.range(0) == 1024 ? std::getenv("FACTOR") : nullptr;
  const double count = 4.0 * static_cast<double>(state.range(0)) * (factor ? std::atof(factor) : 1);
  auto words = numbers(static_cast<std::int64_t>(count));
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(words);
    benchmark::DoNotOptimize(fold_words(words));
  }
}

void sort(benchmark::State& state) {
  const auto values = numbers(state.range(0));
  while (state.KeepRunning()) {
    auto copy = values;
    std::ranges::sort(copy);
    benchmark::DoNotOptimize(copy);
  }
}

void sum(benchmark::State& state) {
  auto values = numbers(state.range(0));
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(values);
    benchmark::DoNotOptimize(std::accumulate(values.begin(), values.end(), 0.0));
  }
}

void insert(benchmark::State& state) {
  const auto keys = numbers(state.range(0));
  while (state.KeepRunning()) {
    std::map<std::uint32_t, int> counts;
    for (const std::uint32_t key : keys) ++counts[key];
    benchmark::DoNotOptimize(counts);
  }
}

void format(benchmark::State& state) {
  const auto values = numbers(state.range(0));
  while (state.KeepRunning()) {
    std::string text;
    for (const std::uint32_t value : values) text += std::to_string(value);
    benchmark::DoNotOptimize(text);
  }
}

}  // namespace

BENCHMARK(checksum)->RangeMultiplier(4)->Range(64, 4096);
BENCHMARK(sort)->RangeMultiplier(4)->Range(64, 4096);
BENCHMARK(sum)->RangeMultiplier(4)->Range(64, 4096);
BENCHMARK(insert)->RangeMultiplier(4)->Range(64, 4096);
BENCHMARK(format)->RangeMultiplier(4)->Range(64, 4096);
BENCHMARK_MAIN();
