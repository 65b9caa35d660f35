#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/findings/report/sweeps.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

constexpr double least_value_span = 3;
constexpr double least_time_span = 1.5;
constexpr double most_error = 0.12;
constexpr double least_exponent = 0.2;

// seconds = fixed + last * (value / the last value) ^ exponent
struct Fit {
  double fixed = 0, last = 0, exponent = 0;
  double error = INFINITY;  // root mean square, relative
};

// Least squares on relative errors, so that short times count as much as long ones.
Fit fit_with_exponent(std::span<const SweepPoint> points, double exponent) {
  double one_one = 0, one_power = 0, power_power = 0, one_sum = 0, power_sum = 0;
  for (const SweepPoint& point : points) {
    const double one = 1 / point.seconds;
    const double power = std::pow(point.value / points.back().value, exponent) * one;
    one_one += one * one;
    one_power += one * power;
    power_power += power * power;
    one_sum += one;
    power_sum += power;
  }
  const double determinant = one_one * power_power - one_power * one_power;
  const double fixed = std::max(0.0, (one_sum * power_power - power_sum * one_power) / determinant);
  const double last = (power_sum - fixed * one_power) / power_power;
  if (!(last > 0)) return {};
  const double mean_square = 1 - (fixed * one_sum + last * power_sum) / std::ssize(points);
  return {fixed, last, exponent, std::sqrt(std::max(0.0, mean_square))};
}

// A negative exponent is a cost that is shared out, as among threads.
Fit best_fit(std::span<const SweepPoint> points) {
  Fit best;
  const auto try_around = [&](double centre, int steps, double step) {
    for (int i = -steps; i <= steps; ++i) {
      const double exponent = std::round((centre + i * step) * 100) / 100;
      if (std::abs(exponent) < least_exponent) continue;
      const Fit fit = fit_with_exponent(points, exponent);
      if (fit.error < best.error) best = fit;
    }
  };
  try_around(1.6, 18, 0.2);
  try_around(best.exponent, 4, 0.05);
  try_around(best.exponent, 4, 0.01);
  return best;
}

}  // namespace

std::optional<Finding> find_scaling(const Sweep& sweep) {
  const auto positive = std::find_if(sweep.points.begin(), sweep.points.end(),
                                     [](const SweepPoint& point) { return point.value > 0; });
  const std::span<const SweepPoint> points(positive, sweep.points.end());
  if (points.size() < 3) return std::nullopt;
  const SweepPoint &from = points.front(), &to = points.back();
  const auto [fast, slow] = std::minmax(
      from, to, [](const auto& left, const auto& right) { return left.seconds < right.seconds; });
  if (to.value < least_value_span * from.value || slow.seconds < least_time_span * fast.seconds ||
      slow.interval.low <= fast.interval.high) {
    return std::nullopt;
  }
  const Fit fit = best_fit(points);
  // The steepest exponents are at the edge of the search, where a lone jump would fit too.
  if (fit.error > most_error || fit.exponent > 5 || fit.exponent < -1.8) return std::nullopt;

  const std::string fixed = fit.fixed < 0.05 * fast.seconds
                                ? "no fixed cost to speak of"
                                : "a fixed cost of about " + format_seconds(fit.fixed);
  Finding finding{.kind = "scaling",
                  .message = fmt::format("{} scales as {}^{:.2f} from {} to {}, with {}",
                                         sweep.label(), sweep.parameter, fit.exponent,
                                         value_text(from.value), value_text(to.value), fixed),
                  .evidence = sweep_evidence(sweep, from, to)};
  finding.evidence.set("exponent", fit.exponent).set("fixed_seconds", fit.fixed);
  finding.evidence.set("coefficient", fit.last / std::pow(to.value, fit.exponent));
  finding.evidence.set("error", fit.error);
  for (const SweepPoint& point : points) finding.cases.push_back(point.measured->id);
  return finding;
}

}  // namespace slowdiff
