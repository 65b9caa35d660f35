#include "reports/compare/history_changes.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <random>

namespace slowdiff {
namespace {

using Values = std::vector<std::optional<double>>;

// `outliers` is the share of runs that are 20% to 120% slower, and `memory` the correlation of
// neighbouring runs.
Values flat_series(std::mt19937& random, int runs, double noise, double outliers = 0,
                   double memory = 0) {
  std::normal_distribution<> normal;
  std::uniform_real_distribution<> uniform;
  Values values;
  for (double state = normal(random); runs > 0; --runs) {
    state = memory * state + std::sqrt(1 - memory * memory) * normal(random);
    values.emplace_back(std::exp(noise * state) *
                        (uniform(random) < outliers ? 1.2 + uniform(random) : 1));
  }
  return values;
}

std::vector<LevelChange> changes_in(const Values& values) {
  return find_level_changes(values, 0.05, 0.05);
}

TEST_CASE("at most one flat history in twenty shows a change") {
  std::mt19937 random(1);
  const auto alarms_in_400 = [&](auto... shape) {
    int alarms = 0;
    for (int trial = 0; trial < 400; ++trial)
      alarms += !changes_in(flat_series(random, shape...)).empty();
    return alarms;
  };
  for (const int runs : {5, 12, 30, 100}) {
    CAPTURE(runs);
    CHECK(alarms_in_400(runs, 0.03) <= 20);
    CHECK(alarms_in_400(runs, 0.03, 0.05) <= 20);
  }
  CHECK(alarms_in_400(50, 0.1) <= 20);
  CHECK(alarms_in_400(100, 0.03, 0.0, 0.5) <= 20);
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
