#include "reports/stats/unpaired.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "reports/stats/descriptive.hpp"

namespace slowdiff {
namespace {

// How many values at each end are set aside.
struct Trim {
  std::size_t low = 0, high = 0;
};

// Noise only adds time: a host that stalls a virtual CPU triples it for whole processes.
Trim slowest_third(std::size_t count) {
  return {.high = count < 5 ? 0 : count / 3};
}

// Draws the values beyond the trimmed ends in to those ends, keeping the order.
void winsorize(std::vector<double>& values, Trim trim) {
  std::vector<double> sorted = values;
  std::sort(sorted.begin(), sorted.end());
  for (double& value : values) {
    value = std::clamp(value, sorted[trim.low], sorted[sorted.size() - 1 - trim.high]);
  }
}

Level level_without(std::vector<double> units, Trim trim) {
  std::sort(units.begin(), units.end());
  const std::size_t kept = units.size() - trim.low - trim.high;
  const double centre = mean(std::span(units).subspan(trim.low, kept));
  winsorize(units, trim);
  const auto scale = static_cast<double>(units.size() - 1) / static_cast<double>(kept * (kept - 1));
  return {centre, standard_deviation(units) * std::sqrt(scale), static_cast<double>(kept - 1)};
}

// One run's observations, as the fit takes them.
struct Run {
  std::vector<double> times, references;

  explicit Run(const std::vector<Observation>& observations) {
    for (const Observation& one : observations) {
      times.push_back(one.time);
      references.push_back(one.reference);
    }
    // A reference that was itself stalled would steer the whole fit.
    winsorize(references, {.high = (references.size() + 1) / 4});
  }

  std::vector<double> residuals(double slope) const {
    std::vector<double> values = times;
    for (std::size_t i = 0; i < values.size(); ++i) values[i] -= slope * references[i];
    return values;
  }

  Level level(double slope) const {
    return level_without(residuals(slope), slowest_third(times.size()));
  }
};

}  // namespace

Level trimmed_level(std::vector<double> units) {
  const std::size_t per_end = units.size() < 7 ? 0 : (units.size() + 2) / 7;
  return level_without(std::move(units), {per_end, per_end});
}

Level mean_level(std::vector<double> units) {
  return level_without(std::move(units), {});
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
                                    const std::vector<Observation>& head, double likely_slope) {
  // Least squares on winsorised residuals, with a prior slope of 0 ± `likely_slope`.
  const auto freedom = static_cast<double>(base.size() + head.size() - 3);
  const std::array runs{Run(base), Run(head)};
  double slope = 0;
  double slope_variance = 1;
  for (int step = 0; step < 4; ++step) {
    double squares = 0, products = 0, scatter = 1e-12;
    for (const Run& run : runs) {
      auto left = run.residuals(slope);
      winsorize(left, slowest_third(left.size()));
      const double centre = mean(left);
      const double reference = mean(run.references);
      for (std::size_t i = 0; i < left.size(); ++i) {
        const double x = run.references[i] - reference;
        const double residual = left[i] - centre;
        squares += x * x;
        products += x * (residual + slope * x);
        scatter += residual * residual / freedom;
      }
    }
    const double weight = squares + scatter / (likely_slope * likely_slope);
    slope = std::max(0.0, products / weight);
    slope_variance = scatter / weight;
  }

  AdjustedLevels levels{runs[0].level(slope), runs[1].level(slope),
                        mean(runs[1].references) - mean(runs[0].references), slope};
  levels.head.error =
      std::hypot(levels.head.error, std::sqrt(slope_variance) * levels.reference_shift);
  return levels;
}

}  // namespace slowdiff
