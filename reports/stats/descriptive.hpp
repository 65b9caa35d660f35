#pragma once

#include <span>
#include <vector>

namespace slowdiff {

// Each needs at least one value.
double mean(std::span<const double> values);
double median(std::span<const double> values);
double quantile(std::span<const double> values, double fraction);
// 0 for a single value.
double standard_deviation(std::span<const double> values);
// The median absolute deviation, scaled to match the standard deviation of normal data.
double robust_deviation(std::span<const double> values);

// At most `most` evenly spaced quantiles, from the least value to the greatest.
std::vector<double> spread_quantiles(std::span<const double> values, std::size_t most);

double normal_quantile(double probability);
double student_quantile(double probability, double degrees_of_freedom);

}  // namespace slowdiff
