// A cliff is a step that no smooth curve through the points on either side of it explains.
// Steps are measured on log-log axes, where a fixed cost plus powers has a slope that only rises.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/findings/report/sweeps.hpp"
#include "reports/stats/descriptive.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

const double least_excess = std::log(1.5);  // one cache level after another gives less
// What is left of the excess when both times are taken at the ends of their intervals.
const double least_certain_excess = std::log(1.1);
// Doubt about any time, whatever its interval says: one wild interval must not hide a cliff.
constexpr double least_noise = 0.03, most_step_noise = 0.25;
// The steepest term that may have been hiding under a fixed cost.
constexpr double steepest_exponent = 3;
// At this slope little is left of the fixed cost, so no more than a square can hide under it.
constexpr double emerged_slope = 0.7;
// How far the slope may fall off towards the end of a sweep, as a logarithm's does.
constexpr double slope_falloff = 0.5;
// A step is level if it rises by so many times its noise at most, over a run that would show more.
constexpr double level_noises = 1.5, least_level_run = 0.4;
// A cliff is so many times the largest fall among the steps within reach, which may all be noise.
constexpr double least_falls = 2.5;
constexpr std::ptrdiff_t steps_in_reach = 4;

// A move from one point to another, in either direction.
struct Step {
  const SweepPoint &from, &to;

  double rise() const { return std::log(to.seconds / from.seconds); }
  // Infinite next to a value of zero.
  double run() const { return std::abs(std::log(to.value / from.value)); }
  double noise() const {
    const auto doubt = [](const SweepPoint& point) {
      return std::min(most_step_noise,
                      (point.interval.high - point.interval.low) / point.seconds / 4);
    };
    return least_noise + std::hypot(doubt(from), doubt(to));
  }
  double steepest_slope() const { return std::max(0.0, rise() + noise()) / run(); }
};

// The rise if the time were a fixed cost plus a power, and `before` showed that power's start.
double emerging_rise(const Step& before, const Step& step) {
  const double exponent = std::max(before.steepest_slope() > emerged_slope ? 2 : steepest_exponent,
                                   before.steepest_slope() + slope_falloff);
  const double growth = std::expm1(exponent * step.run()) / -std::expm1(-exponent * before.run());
  return std::log1p(growth * -std::expm1(-std::max(0.0, before.rise()) - before.noise()));
}

// The most that a smooth curve rises over `step`, given the steps that lead to it and from it.
double smooth_rise(const std::optional<Step>& before, const Step& step,
                   const std::optional<Step>& after) {
  if (std::isinf(step.run())) {
    // Zero lies endlessly far away, so only a curve that is level elsewhere can be judged.
    const bool then_level =
        after && after->rise() <= level_noises * after->noise() && after->run() > least_level_run;
    return then_level ? after->noise() : INFINITY;
  }
  if (before && after) {
    return std::max(before->steepest_slope(), after->steepest_slope()) * step.run();
  }
  // At the end of a sweep nothing confirms a new level, so the step must be more than proportional.
  const double nearly_proportional = step.run() - least_excess / 2;
  return std::max(nearly_proportional,
                  before ? emerging_rise(*before, step)
                         : (after->steepest_slope() + slope_falloff) * step.run());
}

// The stretch between two points, walked in the direction in which the time rises.
class Ascent {
 public:
  Ascent(const std::vector<SweepPoint>& points, std::size_t first, std::size_t last)
      : points_(points),
        direction_(points[last].seconds > points[first].seconds ? 1 : -1),
        foot_(static_cast<std::ptrdiff_t>(direction_ > 0 ? first : last)),
        top_(static_cast<std::ptrdiff_t>(direction_ > 0 ? last : first)) {}

  // The part of the rise that is a cliff, as a logarithm; absent if there is none.
  std::optional<double> excess() const {
    const Step step{points_[foot_], points_[top_]};
    if (step.rise() < least_excess) return std::nullopt;
    const auto [largest_fall, largest_sag, typical_slope] = surroundings();
    double smooth = smooth_rise(step_from(foot_ - direction_), step, step_from(top_));
    if (std::isfinite(step.run())) smooth = std::max(smooth, typical_slope * step.run());
    const double excess = step.rise() - smooth;
    const double certain = std::log(step.to.interval.low / step.from.interval.high) - smooth;
    const bool is_cliff =
        excess >= std::max(least_excess + largest_sag / 2, least_falls * largest_fall) &&
        certain >= least_certain_excess;
    return is_cliff ? std::optional(excess) : std::nullopt;
  }

 private:
  std::optional<Step> step_from(std::ptrdiff_t index) const {
    const std::ptrdiff_t next = index + direction_;
    if (std::min(index, next) < 0 || std::max(index, next) >= std::ssize(points_)) return {};
    return Step{points_[index], points_[next]};
  }

  double sag_of(std::ptrdiff_t index) const {
    const auto before = step_from(index - 1), step = step_from(index), after = step_from(index + 1);
    if (!before || !after) return 0;
    const double slope = std::min(before->rise() / before->run(), after->rise() / after->run());
    return slope * step->run() - step->rise();
  }

  struct Surroundings {
    // Falls show how much the sweep wanders, and that a lone slow point is no new level.
    double largest_fall = 0;
    // The same for a sweep that rises throughout: how far a step sags below both its neighbours.
    double largest_sag = 0;
    double typical_slope = 0;
  };

  Surroundings surroundings() const {
    Surroundings found;
    std::vector<double> slopes;
    for (std::ptrdiff_t index = foot_ - steps_in_reach; index <= foot_ + steps_in_reach; ++index) {
      const auto step = step_from(index);
      if (!step || index == foot_ || index + direction_ == top_) continue;
      found.largest_fall = std::max(found.largest_fall, -step->rise());
      found.largest_sag = std::max(found.largest_sag, sag_of(index));
      slopes.push_back(step->steepest_slope());
    }
    found.typical_slope = median(slopes);
    return found;
  }

  const std::vector<SweepPoint>& points_;
  std::ptrdiff_t direction_, foot_, top_;
};

// The exponent of the greatest power of two from `from` to `to`, both included.
std::optional<int> power_of_two_within(double from, double to) {
  if (to < 1) return std::nullopt;
  const int exponent = std::ilogb(to);
  return std::ldexp(1, exponent) >= from ? std::optional(exponent) : std::nullopt;
}

std::string describe_power(double from, std::optional<int> exponent) {
  if (!exponent) return "no power of two lies there";
  const bool several = *exponent > 0 && std::ldexp(1, *exponent - 1) > from;
  return fmt::format("{}2^{} {} there", several ? "powers of two up to " : "", *exponent,
                     several ? "lie" : "lies");
}

Finding describe(const Sweep& sweep, const SweepPoint& from, const SweepPoint& to, double excess) {
  const auto exponent = power_of_two_within(from.value, to.value);
  Finding found = sweep_finding(FindingKind::cliff, sweep, from, to);
  found.message =
      fmt::format("{} {} from {} to {} between {}={} and {}; {}", sweep.label(),
                  to.seconds > from.seconds ? "jumps" : "drops", format_seconds(from.seconds),
                  format_seconds(to.seconds), sweep.parameter, value_text(from.value),
                  value_text(to.value), describe_power(from.value, exponent));
  found.cases = {from.measured->id, to.measured->id};
  found.with("from_seconds", from.seconds).with("to_seconds", to.seconds);
  found.with("ratio", to.seconds / from.seconds).with("excess", std::exp(excess));
  found.with("power_of_two", exponent.has_value());
  return exponent ? found.with("boundary", std::ldexp(1, *exponent)) : found;
}

}  // namespace

std::vector<Finding> find_cliffs(const Sweep& sweep) {
  if (sweep.points.size() < 3) return {};
  std::vector<SweepPoint> points = sweep.points;
  const double origin = std::min(0.0, points.front().value);
  for (SweepPoint& point : points) point.value -= origin;
  const auto excess_of = [&](std::size_t first, std::size_t last) {
    return Ascent(points, first, last).excess();
  };

  std::vector<Finding> cliffs;
  for (std::size_t first = 0; first + 1 < points.size(); ++first) {
    std::size_t last = first + 1;
    auto excess = excess_of(first, last);
    // A point halfway up a cliff makes both of its steps look smooth.
    if (!excess && first > 0 && last + 2 < points.size() && !excess_of(last, last + 1)) {
      excess = excess_of(first, ++last);
    }
    if (!excess) continue;
    cliffs.push_back(describe(sweep, sweep.points[first], sweep.points[last], *excess));
    first = last - 1;
  }
  return cliffs;
}

}  // namespace slowdiff
