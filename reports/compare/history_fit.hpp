#pragma once

#include <cstddef>
#include <vector>

namespace slowdiff {

// A run of values fitted by a straight line, which is level unless a slope earns its place.
struct FittedPiece {
  std::size_t begin = 0, end = 0;
  bool sloped = false;
  double first_level = 0, last_level = 0;

  double level_at(std::size_t place) const;
  // The variance of the level at either end, where one value's is 1.
  double end_variance() const;
};

// Splits two or more values into the pieces that fit best, given a price for each piece and slope.
// `noise` is the standard deviation of one value.
std::vector<FittedPiece> fit_pieces(const std::vector<double>& values, double noise);

std::vector<double> residuals_of(std::vector<double> values,
                                 const std::vector<FittedPiece>& pieces);

}  // namespace slowdiff
