#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/findings/report/sweeps.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

// Over a narrower span of values, or of times, any exponent fits.
constexpr double least_value_span = 3, least_time_span = 1.5;
constexpr double most_error = 0.12;     // a worse fit would describe another curve
constexpr double least_exponent = 0.2;  // a flatter power cannot be told from the fixed cost
// The search goes one coarse step beyond these, where a lone jump would fit too.
constexpr double lowest_exponent = -1.8, highest_exponent = 5;
constexpr double coarse_step = 0.2, fine_steps[] = {0.05, 0.01};  // to the two digits shown
constexpr double least_fixed_share = 0.05;  // of the shortest time; less is the fit's own error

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
  const double reach = (highest_exponent - lowest_exponent) / 2;
  try_around(lowest_exponent + reach, static_cast<int>(std::lround(reach / coarse_step)) + 1,
             coarse_step);
  for (const double step : fine_steps) try_around(best.exponent, 4, step);
  return best;
}

}  // namespace

std::optional<Finding> find_scaling(const Sweep& sweep) {
  const auto positive = std::ranges::upper_bound(sweep.points, 0.0, {}, &SweepPoint::value);
  const std::span<const SweepPoint> points(positive, sweep.points.end());
  if (points.size() < 3) return std::nullopt;
  const SweepPoint &from = points.front(), &to = points.back();
  const auto [fast, slow] = std::ranges::minmax(from, to, {}, &SweepPoint::seconds);
  if (to.value < least_value_span * from.value || slow.seconds < least_time_span * fast.seconds ||
      slow.interval.low <= fast.interval.high) {
    return std::nullopt;
  }
  const Fit fit = best_fit(points);
  if (fit.error > most_error || fit.exponent > highest_exponent || fit.exponent < lowest_exponent)
    return std::nullopt;

  const std::string fixed = fit.fixed < least_fixed_share * fast.seconds
                                ? "no fixed cost to speak of"
                                : "a fixed cost of about " + format_seconds(fit.fixed);
  Finding finding = sweep_finding(FindingKind::scaling, sweep, from, to);
  finding.message =
      fmt::format("{} scales as {}^{:.2f} from {} to {}, with {}", sweep.label(), sweep.parameter,
                  fit.exponent, value_text(from.value), value_text(to.value), fixed);
  finding.with("exponent", fit.exponent).with("fixed_seconds", fit.fixed);
  finding.with("coefficient", fit.last / std::pow(to.value, fit.exponent));
  for (const SweepPoint& point : points) finding.cases.push_back(point.measured->id);
  return finding.with("error", fit.error);
}

}  // namespace slowdiff
