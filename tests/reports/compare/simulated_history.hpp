#pragma once

// Seeded histories, which the tests and the benchmark share.

#include <cmath>
#include <random>

#include "reports/compare/history_changes.hpp"

namespace slowdiff::simulated {

struct Noise {
  double deviation = 0.05;  // of the logarithms
  double memory = 0;        // the correlation of neighbouring runs
  bool is_skewed = false;   // exponential, where it is otherwise normal
  double outliers = 0;      // the share of runs that are 20% to 120% slower
};

inline CaseHistory flat_series(std::mt19937& random, int runs, const Noise& noise) {
  std::normal_distribution<> normal;
  std::exponential_distribution<> exponential;
  std::uniform_real_distribution<> uniform;
  const auto draw = [&] { return noise.is_skewed ? exponential(random) - 1 : normal(random); };
  CaseHistory series;
  for (double state = draw(); runs > 0; --runs) {
    state = noise.memory * state + std::sqrt(1 - noise.memory * noise.memory) * draw();
    const double outlier = uniform(random) < noise.outliers ? 1.2 + uniform(random) : 1;
    series.values.emplace_back(std::exp(noise.deviation * state) * outlier);
  }
  return series;
}

// The last `runs` of one case are `factor` times as slow: at once, or by the end of a slope.
struct Slowdown {
  double factor = 1;
  int runs = 0;
  bool creeps = false;
};

struct Suite {
  int runs = 15;
  std::size_t cases = 10;
  Noise noise;
  Slowdown slowdown;
  bool lower_is_better = true;  // otherwise the values are rates
};

// Shares of the trials. With a slowdown, only its case counts.
struct Rates {
  double fails = 0, changed = 0, unconfirmed = 0;
  double unresolved = 0;  // of those that do not fail
};

inline Rates rates_of(const Suite& suite, int trials) {
  std::mt19937 random(1);
  const auto [factor, slow_runs, creeps] = suite.slowdown;
  Rates rates;
  for (int trial = 0; trial < trials; ++trial) {
    bool fails = false, changed = false, unconfirmed = false, unresolved = false;
    for (std::size_t i = 0; i < (slow_runs > 0 ? 1 : suite.cases); ++i) {
      CaseHistory series = flat_series(random, suite.runs, suite.noise);
      for (int age = 0; age < slow_runs; ++age) {
        *series.values.end()[-1 - age] *= std::pow(factor, creeps ? 1 - 1.0 * age / slow_runs : 1);
      }
      if (!suite.lower_is_better) {
        for (auto& value : series.values) value = 1 / *value;
      }
      find_changes(series,
                   {.lower_is_better = suite.lower_is_better, .cases_in_suite = suite.cases});
      fails |= series.recent_slowdown;
      changed |= !series.changes.empty();
      unconfirmed |= series.unconfirmed.has_value();
      unresolved |= series.unresolved;
    }
    rates = {rates.fails + fails, rates.changed + changed, rates.unconfirmed + unconfirmed,
             rates.unresolved + (unresolved && !fails)};
  }
  return {rates.fails / trials, rates.changed / trials, rates.unconfirmed / trials,
          rates.unresolved / trials};
}

}  // namespace slowdiff::simulated
