// Prints the rates of the suites on standard input, one a line, for bench_history.py.

#include <iostream>

#include "tests/reports/compare/simulated_history.hpp"

int main() {
  slowdiff::simulated::Suite suite;
  auto& [runs, cases, noise, slowdown, lower_is_better] = suite;
  for (int trials = 0; std::cin >> trials >> runs >> cases >> noise.deviation >> noise.memory >>
                       noise.is_skewed >> noise.outliers >> slowdown.factor >> slowdown.runs >>
                       slowdown.creeps;) {
    const slowdiff::simulated::Rates rates = rates_of(suite, trials);
    std::cout << rates.fails << ' ' << rates.changed << ' ' << rates.unresolved << '\n';
  }
}
