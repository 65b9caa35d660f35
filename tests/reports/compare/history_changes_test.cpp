#include "reports/compare/history_changes.hpp"

#include <doctest/doctest.h>

#include "tests/reports/compare/simulated_history.hpp"

namespace slowdiff {
namespace {

using simulated::Noise;
using simulated::rates_of;
using Values = std::vector<std::optional<double>>;

Values flat_series(std::mt19937& random, int runs, double deviation) {
  return simulated::flat_series(random, runs, {deviation}).values;
}

CaseHistory judged(Values values, const HistoryRule& rule = {}) {
  CaseHistory series{.values = std::move(values)};
  find_changes(series, rule);
  return series;
}

std::vector<LevelChange> changes_in(const Values& values) {
  return judged(values).changes;
}

// Ten runs at 1, and then these.
Values ending_in(const Values& latest) {
  Values values(10, 1.0);
  values.insert(values.end(), latest.begin(), latest.end());
  return values;
}

TEST_CASE("at most one flat history in twenty shows a change") {
  for (const int runs : {5, 12, 30, 100}) {
    CAPTURE(runs);
    for (const Noise noise : {Noise{0.03},
                              {0.1},
                              {.deviation = 0.03, .outliers = 0.05},
                              {.deviation = 0.03, .memory = 0.5},
                              {.is_skewed = true}}) {
      CHECK(rates_of({runs, 1, noise}, 400).changed <= 0.05);
    }
  }
}

TEST_CASE("drift and skew fail the gate of at most one flat suite in twenty") {
  for (const Noise noise : {Noise{.memory = 0.8},
                            {.deviation = 0.1, .memory = 0.95},
                            {.is_skewed = true},
                            {.memory = 0.8, .is_skewed = true}}) {
    CAPTURE(noise.memory);
    CAPTURE(noise.is_skewed);
    for (const int runs : {6, 15, 40}) {
      CAPTURE(runs);
      CHECK(rates_of({runs, 10, noise}, 400).fails <= 0.05);
    }
    CHECK(rates_of({.cases = 3, .noise = noise, .lower_is_better = false}, 400).fails <= 0.05);
  }
}

TEST_CASE("wide noise that wanders by a factor of two is no change") {
  CHECK(rates_of({33, 10, {.deviation = 0.2, .memory = 0.8}}, 200).changed <= 0.05);
}

TEST_CASE("a slowdown by half still fails the gate under drift") {
  for (const bool lower_is_better : {true, false}) {
    CHECK(rates_of({33, 10, {.memory = 0.8}, {1.5, 3}, lower_is_better}, 400).fails >= 0.9);
    CHECK(rates_of({33, 10, {}, {1.5, 2}, lower_is_better}, 400).fails >= 0.9);
  }
}

TEST_CASE("a jump in the last run is unconfirmed, and fails nothing") {
  const simulated::Rates rates = rates_of({15, 10, {.memory = 0.8}, {10, 1}}, 200);
  CHECK(rates.unconfirmed == 1);
  CHECK(rates.fails <= 0.05);
  CHECK(rates_of({15, 10, {.memory = 0.8}}, 200).unconfirmed <= 0.05);

  for (const Values& values : {ending_in({10, std::nullopt}), Values{1, 1, 10, std::nullopt}}) {
    const LevelChange jump = judged(values).unconfirmed.value_or(LevelChange());
    CHECK(jump.index == values.size() - 2);
    CHECK(jump.ratio == doctest::Approx(10));
  }
  CHECK(!judged(ending_in({10, 10})).unconfirmed);
  CHECK(!judged(ending_in({10, 1})).unconfirmed);
}

TEST_CASE("a slowdown that was only partly fixed fails the gate") {
  CHECK(judged(ending_in({3, 2, 2, 2, 2})).recent_slowdown);
  CHECK(judged(ending_in({3, 3, 2, 2, 2})).recent_slowdown);
  CHECK(judged(ending_in({3, 3, 3, 2, 2})).recent_slowdown);
  CHECK(judged(ending_in({0.3, 0.3, 0.3, 0.5, 0.5}), {.lower_is_better = false}).recent_slowdown);
  CHECK(!judged(ending_in({3, 3, 3, 1, 1})).recent_slowdown);
}

TEST_CASE("each step of a short, steep series has its own ratio") {
  std::mt19937 random(4);
  const std::vector<double> levels{4, 4, 17, 12, 13, 45, 45, 45, 45, 45, 45, 45, 45, 45, 207, 1300};
  for (int trial = 0; trial < 20; ++trial) {
    Values values = flat_series(random, 16, 0.02);
    for (std::size_t i = 0; i < levels.size(); ++i) *values[i] *= levels[i];
    const auto changes = changes_in(values);
    REQUIRE(changes.size() == 3);
    CHECK(changes[0].index == 2);
    CHECK(changes[0].ratio == doctest::Approx(3.3).epsilon(0.15));
    CHECK(changes[1].index == 5);
    CHECK(changes[1].ratio == doctest::Approx(3.4).epsilon(0.15));
    CHECK(changes[2].index == 14);
    CHECK(changes[2].ratio == doctest::Approx(4.6).epsilon(0.15));
  }
}

TEST_CASE("a step is placed exactly, beside an outlier") {
  std::mt19937 random(2);
  Values values = flat_series(random, 40, 0.01);
  for (int run = 25; run < 40; ++run) *values[run] *= 1.1;
  *values[22] *= 3;
  const auto changes = changes_in(values);
  REQUIRE(changes.size() == 1);
  CHECK(changes[0].index == 25);
  CHECK(changes[0].ratio == doctest::Approx(1.1).epsilon(0.01));
  CHECK(!changes[0].until);
}

TEST_CASE("creep far below the threshold per run is found as one change") {
  std::mt19937 random(3);
  Values values = flat_series(random, 90, 0.01);
  for (int run = 30; run < 90; ++run) *values[run] *= 1 + 0.003 * (run - 30);
  const auto changes = changes_in(values);
  REQUIRE(changes.size() == 1);
  CHECK(changes[0].index >= 20);
  CHECK(changes[0].index <= 45);
  CHECK(changes[0].until == 89);
  CHECK(changes[0].ratio == doctest::Approx(1.177).epsilon(0.01));
}

TEST_CASE("steps below the threshold count only once they add up") {
  Values values(10, 1.0);
  values.resize(20, 1.03);
  CHECK(changes_in(values).empty());
  values.resize(30, 1.06);
  const auto changes = changes_in(values);
  REQUIRE(changes.size() == 1);
  CHECK(changes[0].index == 10);
  CHECK(changes[0].until == 20);
}

TEST_CASE("short, empty and zero series") {
  CHECK(changes_in({}).empty());
  CHECK(changes_in({1, 1, 2}).empty());
  CHECK(changes_in({0, 0, 0, 0, 0}).empty());
  CHECK(changes_in({1, 1.01, 2, 2.01}).size() == 1);
}

}  // namespace
}  // namespace slowdiff
