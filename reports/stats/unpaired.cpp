#include "reports/stats/unpaired.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "reports/stats/descriptive.hpp"

namespace slowdiff {
namespace {

std::size_t trimmed_per_end(std::size_t count) {
  return count < 7 ? 0 : (count + 2) / 7;
}

// Draws the values beyond the trimmed ends in to those ends, keeping the order.
void winsorize(std::vector<double>& values, std::size_t per_end) {
  std::vector<double> sorted = values;
  std::sort(sorted.begin(), sorted.end());
  for (double& value : values) {
    value = std::clamp(value, sorted[per_end], sorted[sorted.size() - 1 - per_end]);
  }
}

Level level_without(std::vector<double> units, std::size_t per_end) {
  std::sort(units.begin(), units.end());
  const std::size_t kept = units.size() - 2 * per_end;
  const double centre = mean(std::span(units).subspan(per_end, kept));
  winsorize(units, per_end);
  const auto scale = static_cast<double>(units.size() - 1) / static_cast<double>(kept * (kept - 1));
  return {centre, standard_deviation(units) * std::sqrt(scale), static_cast<double>(kept - 1)};
}

std::vector<double> residuals(const std::vector<Observation>& side, double slope) {
  std::vector<double> values;
  values.reserve(side.size());
  for (const Observation& one : side) values.push_back(one.time - slope * one.reference);
  return values;
}

double mean_reference(const std::vector<Observation>& side) {
  double sum = 0;
  for (const Observation& one : side) sum += one.reference;
  return sum / static_cast<double>(side.size());
}

}  // namespace

Level trimmed_level(std::vector<double> units) {
  const std::size_t per_end = trimmed_per_end(units.size());
  return level_without(std::move(units), per_end);
}

Level mean_level(std::vector<double> units) {
  return level_without(std::move(units), 0);
}

double welch_radius(const Level& base, const Level& head, double error) {
  const double base_variance = base.error * base.error;
  const double head_variance = head.error * head.error;
  const double variance = base_variance + head_variance;
  if (!(variance > 1e-24)) return 0;
  const double freedom =
      variance * variance /
      (base_variance * base_variance / base.freedom + head_variance * head_variance / head.freedom);
  return student_quantile(1 - error / 2, std::floor(freedom + 1e-9)) * std::sqrt(variance);
}

AdjustedLevels adjust_for_reference(const std::vector<Observation>& base,
                                    const std::vector<Observation>& head) {
  // Least squares on winsorised residuals, with a prior slope of 0 ± 1.
  const auto freedom = static_cast<double>(base.size() + head.size() - 3);
  double slope = 0;
  double slope_variance = 1;
  for (int step = 0; step < 4; ++step) {
    double squares = 0, products = 0, scatter = 1e-12;
    for (const auto* side : std::array{&base, &head}) {
      auto left = residuals(*side, slope);
      if (step > 0) winsorize(left, trimmed_per_end(left.size()));
      const double centre = mean(left);
      const double reference = mean_reference(*side);
      for (std::size_t i = 0; i < left.size(); ++i) {
        const double x = (*side)[i].reference - reference;
        const double residual = left[i] - centre;
        squares += x * x;
        products += x * (residual + slope * x);
        scatter += residual * residual / freedom;
      }
    }
    slope = std::max(0.0, products / (squares + scatter));
    slope_variance = scatter / (squares + scatter);
  }

  AdjustedLevels levels{trimmed_level(residuals(base, slope)),
                        trimmed_level(residuals(head, slope)),
                        mean_reference(head) - mean_reference(base)};
  levels.head.error =
      std::hypot(levels.head.error, std::sqrt(slope_variance) * levels.reference_shift);
  return levels;
}

}  // namespace slowdiff
