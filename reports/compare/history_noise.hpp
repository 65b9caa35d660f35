#pragma once

#include <span>
#include <vector>

namespace slowdiff {

// From each value to the next.
std::vector<double> differences_of(std::span<const double> values);

// The standard deviation of one of two or more values, from the differences of neighbours, few of
// which a step, an outlier or a slope disturbs.
double noise_of_neighbours(std::span<const double> values);

// Neighbouring runs often share a busy spell, so each carries over a part of the one before (an
// autoregression). This is the variance that the best such model leaves of three or more values.
// Of two sets of residuals, the one that leaves less is the likelier.
double variance_beyond_drift(std::span<const double> residuals);

// Positive where the values stray further above their mean than below it.
double skewness(std::span<const double> values);

}  // namespace slowdiff
