#include <doctest/doctest.h>

#include <cmath>
#include <functional>
#include <random>

#include "reports/compare/paired_verdict.hpp"

namespace slowdiff {
namespace {

// Gives the factor by which the machine slows the n-th run.
using Noise = std::function<double(std::mt19937&, int)>;

double gentle(std::mt19937& random, int) {
  return std::exp(std::normal_distribution(0.0, 0.02)(random));
}

double heavy_tails(std::mt19937& random, int) {
  return 1 + std::min(std::abs(std::cauchy_distribution(0.0, 0.03)(random)), 50.0);
}

double drifting(std::mt19937& random, int run) {
  return (1 + 0.02 * run) * (run / 30 % 2 == 0 ? 1 : 1.8) * gentle(random, run);
}

struct Machine {
  std::mt19937 random{20240607};
  Noise noise;
  std::function<double(std::mt19937&)> head_cost = [](std::mt19937&) { return 1.0; };

  void add_pair(std::vector<Pair>& pairs) {
    const int run = 2 * static_cast<int>(pairs.size());
    const int base_first = static_cast<int>(random() & 1);
    const double base = noise(random, run + 1 - base_first);
    const double head = head_cost(random) * noise(random, run + base_first);
    pairs.push_back({base, head, base, head});
  }

  CaseDiff compare(const PairedRule& rule, std::size_t most_pairs) {
    std::vector<Pair> pairs;
    while (pairs.size() < most_pairs) {
      for (std::size_t i = 0; i <= pairs.size() / 8; ++i) add_pair(pairs);
      if (auto early = judge_early(pairs, pairs.size(), rule)) return *early;
    }
    return judge_finally(pairs, rule, 1);
  }

  int count(Verdict verdict, int trials, const PairedRule& rule, std::size_t most_pairs) {
    int found = 0;
    for (int i = 0; i < trials; ++i) found += compare(rule, most_pairs).verdict == verdict ? 1 : 0;
    return found;
  }
};

bool misses(const RatioEstimate& estimate, double truth) {
  return estimate.interval && (estimate.interval->low > truth || estimate.interval->high < truth);
}

TEST_CASE("intervals cover as claimed, at one look and at every look") {
  constexpr int trials = 400;
  for (const auto noise : {gentle, heavy_tails, drifting}) {
    for (const auto estimator : {typical_ratio, mean_ratio}) {
      Machine machine{.noise = noise, .head_cost = [](std::mt19937&) { return 1.03; }};
      int missed_once = 0, missed_ever = 0, with_interval = 0;
      for (int trial = 0; trial < trials; ++trial) {
        std::vector<Pair> pairs;
        bool ever = false;
        while (pairs.size() < 80) {
          machine.add_pair(pairs);
          ever = ever || misses(estimator(pairs, 0.05, Looks::any), 1.03);
        }
        const RatioEstimate last = estimator(pairs, 0.05, Looks::once);
        missed_once += misses(last, 1.03) ? 1 : 0;
        missed_ever += ever ? 1 : 0;
        with_interval += last.interval ? 1 : 0;
      }
      CHECK(with_interval >= trials * 9 / 10);
      CHECK(missed_once <= 30);  // 5%, and two standard errors of the simulation
      CHECK(missed_ever <= 20);
    }
  }
}

TEST_CASE("unchanged code is seldom called slower, even with no threshold to hide behind") {
  for (const auto noise : {gentle, heavy_tails, drifting}) {
    CHECK(Machine{.noise = noise}.count(Verdict::slower, 300, {.threshold = 0}, 150) <= 8);
  }
}

TEST_CASE("the chance of error is shared by a suite") {
  Machine machine{.noise = heavy_tails};
  CHECK(machine.count(Verdict::slower, 20 * 50, {.threshold = 0, .cases_in_suite = 50}, 60) <= 1);
}

TEST_CASE("a clear change is decided in a few pairs, in the metric's direction") {
  Machine machine{.noise = gentle, .head_cost = [](std::mt19937&) { return 1.2; }};
  const CaseDiff diff = machine.compare({}, 1000);
  CHECK(diff.verdict == Verdict::slower);
  CHECK(*diff.pairs <= 12);
  CHECK(machine.compare({.lower_is_better = false}, 1000).verdict == Verdict::faster);
}

TEST_CASE("an occasional slow run is found by the mean") {
  Machine machine{.noise = gentle,
                  .head_cost = [](std::mt19937& random) { return random() % 10 == 0 ? 2.0 : 1.0; }};
  CHECK(machine.count(Verdict::slower, 50, {}, 900) >= 48);
  CHECK(machine.compare({}, 900).statistic == "mean");
}

TEST_CASE("an inconclusive verdict says what was resolved and what would do") {
  Machine machine{.noise = heavy_tails};
  const CaseDiff diff = machine.compare({.threshold = 0.001}, 20);
  CHECK(diff.verdict == Verdict::inconclusive);
  CHECK(*diff.resolution > 0.001);
  CHECK(*diff.budget_needed > 1);
  CHECK(diff.reason.find("resolved") != std::string::npos);
}

TEST_CASE("the fewest pairs are just enough for a verdict") {
  for (const std::size_t cases : {1, 50}) {
    const PairedRule rule{.cases_in_suite = cases};
    std::vector<Pair> pairs(fewest_pairs(rule), {1, 2, 1, 2});
    CHECK(judge_finally(pairs, rule, 1).verdict == Verdict::slower);
    pairs.pop_back();
    CHECK(judge_finally(pairs, rule, 1).verdict == Verdict::inconclusive);
  }
}

}  // namespace
}  // namespace slowdiff
