#include "reports/stats/onset.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <functional>
#include <random>

namespace slowdiff {
namespace {

std::optional<Onset> onset_in(const std::function<double(double)>& level, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::vector<double> values(150);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double stall = random() % 30 == 0 ? 5 : 1;
    values[i] = level(static_cast<double>(i)) * stall *
                std::exp(std::normal_distribution(0.0, 0.04)(random));
  }
  return find_onset(values, 1.25);
}

TEST_CASE("a step is found where it is, behind a cold start and among stalls") {
  for (unsigned seed = 1; seed <= 20; ++seed) {
    const auto onset = onset_in([](double i) { return i < 4 ? 50 : i < 105 ? 1 : 2; }, seed);
    REQUIRE(onset);
    CHECK_FALSE(onset->creeps);
    CHECK(std::abs(static_cast<double>(onset->start) - 105) <= 3);
    CHECK(onset->after / onset->before == doctest::Approx(2).epsilon(0.05));
  }
}

TEST_CASE("a creep is told from a step") {
  const auto onset = onset_in([](double i) { return 1 + std::max(0.0, i - 50) / 100; });
  REQUIRE(onset);
  CHECK(onset->creeps);
  CHECK(std::abs(static_cast<double>(onset->start) - 50) <= 8);
  CHECK(onset->after == doctest::Approx(1.9).epsilon(0.05));
}

TEST_CASE("noise, a fall and a slow spell that ends are no onset") {
  for (unsigned seed = 1; seed <= 50; ++seed) {
    CHECK_FALSE(onset_in([](double) { return 1; }, seed));
    CHECK_FALSE(onset_in([](double i) { return i < 40 ? 3 : 1; }, seed));
    CHECK_FALSE(onset_in([](double i) { return i > 80 && i < 130 ? 3 : 1; }, seed));
  }
}

}  // namespace
}  // namespace slowdiff
