#include "reports/compare/memory_growth.hpp"

#include <doctest/doctest.h>

#include <random>

namespace slowdiff {
namespace {

constexpr double mebibyte = 1 << 20;

// Of 150 steps, on 400 MiB.
LongPair growing(double base_mebibytes_per_step, double head_mebibytes_per_step) {
  LongPair pair{.calls = 150};
  for (const int side : {0, 1}) {
    const double slope = side == 0 ? base_mebibytes_per_step : head_mebibytes_per_step;
    for (int step = 0; step < pair.calls; ++step) {
      pair.sides[side].steps.push_back(step);
      pair.sides[side].seconds.push_back(0.03);
      pair.resident[side].push_back((400 + slope * step) * mebibyte);
    }
    pair.peaks[side] = pair.resident[side].back();
  }
  return pair;
}

// How many pairs showed a leak, or 0.
template <class Next>
std::size_t pairs_of_leak(Next next) {
  const MetricRule rule{.metric = "memory", .threshold = 0.1};
  PairedEvidence evidence;
  while (memory_needs_another_pair(evidence, rule)) evidence.long_pairs.push_back(next());
  CaseDiff diff{.verdict = Verdict::same};
  check_memory_growth(evidence, rule, diff);
  return diff.verdict == Verdict::slower ? evidence.long_pairs.size() : 0;
}

TEST_CASE("a leak needs two pairs if it is large, and else four") {
  CHECK(pairs_of_leak([] { return growing(0, 3); }) == 2);
  CHECK(pairs_of_leak([] { return growing(0, 0.1); }) == 4);
  int count = 0;
  CHECK(pairs_of_leak([&] { return growing(0, ++count == 2 ? 0 : 0.1); }) == 5);
}

TEST_CASE("a heap that fragments in half of all processes is seldom called a leak") {
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  const auto slope = [&] { return random() % 2 == 0 ? 0 : 0.35; };
  int alarms = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    alarms += pairs_of_leak([&] {
                const double base = slope();
                return growing(base, slope());
              }) > 0;
  }
  CHECK(alarms <= 15);
}

}  // namespace
}  // namespace slowdiff
