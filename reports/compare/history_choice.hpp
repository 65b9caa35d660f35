#pragma once

#include <cstddef>
#include <vector>

#include "reports/compare/history_fit.hpp"

namespace slowdiff {

// A machine's speed seldom wanders by this factor.
inline constexpr double most_usual_drift = 2;

// Standard deviations of one logarithm.
struct SeriesNoise {
  double measured = 0;
  double least = 0;  // what is assumed even of identical values

  // No larger move of the logarithm is left to drift, so that steps cannot hide each other.
  double most_drift() const;
};

// The chance of a false move in one direction, at one of `places` in one of `cases`.
double error_per_place(std::size_t cases, std::size_t places);

// The places where a step can lie: it needs two values on each side.
inline std::size_t places_for_a_step(std::size_t value_count) {
  return value_count - 3;
}

// A fit to the noise of neighbours follows every drift. Ever coarser fits of four or more values
// are set against it, and each pays for its pieces out of what it explains better than drift does.
std::vector<FittedPiece> fit_beyond_drift(const std::vector<double>& logs, SeriesNoise noise,
                                          std::size_t cases_in_suite);

}  // namespace slowdiff
