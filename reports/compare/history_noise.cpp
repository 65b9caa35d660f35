#include "reports/compare/history_noise.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "reports/stats/descriptive.hpp"

namespace slowdiff {
namespace {

// The parts of a value that the next one may carry over. At 1, every step would pass for drift.
constexpr std::array carried_parts{0.0, 0.15, 0.3, 0.45, 0.6, 0.7, 0.8, 0.9, 0.95};
// Where less is carried over, a shock has faded by the next run, and is an outlier.
constexpr double least_lasting_part = 0.4;
// Exponential noise of mean 1 is as likely as normal noise of variance e / 2π, or 0.43. The rest is
// a handicap, without which a real step in a short series would pass for a shock.
constexpr double variance_of_shocks = 0.6;

double fresh_part(std::span<const double> values, std::size_t i, double carried) {
  return values[i] - carried * values[i - 1];
}

// The weight of the values in their mean. All of the first one is fresh.
double weight_of_mean(double count, double carried) {
  return 1 - carried * carried + (count - 1) * (1 - carried) * (1 - carried);
}

double normal_variance(std::span<const double> values, double carried) {
  const auto count = static_cast<double>(values.size());
  double sum = (1 - carried * carried) * values[0], squares = sum * values[0];
  for (std::size_t i = 1; i < values.size(); ++i) {
    const double fresh = fresh_part(values, i, carried);
    squares += fresh * fresh;
    sum += (1 - carried) * fresh;
  }
  return std::max(0.0, squares - sum * sum / weight_of_mean(count, carried)) / count;
}

// Disturbances that strike from one side and then fade, taken to be exponential.
double shock_variance(std::span<const double> values, double carried) {
  double low = HUGE_VAL, high = -HUGE_VAL, sum = 0;
  for (std::size_t i = 1; i < values.size(); ++i) {
    const double fresh = fresh_part(values, i, carried);
    low = std::min(low, fresh);
    high = std::max(high, fresh);
    sum += fresh;
  }
  const auto count = static_cast<double>(values.size() - 1);
  const double mean_shock = std::min(sum - count * low, count * high - sum) / (count - 1);
  return variance_of_shocks * mean_shock * mean_shock;
}

}  // namespace

std::vector<double> differences_of(std::span<const double> values) {
  std::vector<double> differences;
  for (std::size_t i = 1; i < values.size(); ++i) differences.push_back(values[i] - values[i - 1]);
  return differences;
}

double noise_of_neighbours(std::span<const double> values) {
  constexpr double most_deviations = 4;  // a larger difference is a step or an outlier
  std::vector<double> differences = differences_of(values);
  const double rough = robust_deviation(differences), centre = median(differences);
  std::erase_if(differences,
                [&](double each) { return std::abs(each - centre) > most_deviations * rough; });
  return std::max(rough, standard_deviation(differences)) / std::numbers::sqrt2;
}

double variance_beyond_drift(std::span<const double> residuals) {
  const auto count = static_cast<double>(residuals.size());
  double least = HUGE_VAL;
  for (const double carried : carried_parts) {
    double variance = normal_variance(residuals, carried);
    if (carried > least_lasting_part)
      variance = std::min(variance, shock_variance(residuals, carried));
    // Restricted likelihood: fitting the mean hides drift, most of all in a short series.
    const double volume = weight_of_mean(count, carried) / count / (1 - carried * carried);
    least = std::min(least, variance * std::pow(volume, 1 / (count - 1)));
  }
  return least;
}

double skewness(std::span<const double> values) {
  const double centre = mean(values), deviation = standard_deviation(values);
  double cubes = 0;
  for (const double value : values) cubes += std::pow(value - centre, 3);
  return deviation > 0 ? cubes / std::pow(deviation, 3) / static_cast<double>(values.size()) : 0;
}

}  // namespace slowdiff
