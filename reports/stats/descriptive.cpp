#include "reports/stats/descriptive.hpp"

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <map>
#include <numeric>

namespace slowdiff {
namespace {

// In double precision, which is ten times faster than Boost's default and ample here.
using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

// The index at or below a quantile, and how far the quantile lies towards the next.
std::pair<std::size_t, double> place_of(double fraction, std::size_t count) {
  const double place = fraction * static_cast<double>(count - 1);
  return {static_cast<std::size_t>(place), place - std::floor(place)};
}

double sorted_quantile(const std::vector<double>& sorted, double fraction) {
  const auto [below, beyond] = place_of(fraction, sorted.size());
  if (below + 1 >= sorted.size()) return sorted.back();
  return std::lerp(sorted[below], sorted[below + 1], beyond);
}

}  // namespace

double mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double median(std::span<const double> values) {
  return quantile(values, 0.5);
}

double quantile(std::span<const double> values, double fraction) {
  // Only the two values around the quantile need their sorted places, which takes linear time.
  std::vector<double> placed(values.begin(), values.end());
  const auto below =
      placed.begin() + static_cast<std::ptrdiff_t>(place_of(fraction, placed.size()).first);
  std::nth_element(placed.begin(), below, placed.end());
  if (below + 1 < placed.end())
    std::iter_swap(below + 1, std::min_element(below + 1, placed.end()));
  return sorted_quantile(placed, fraction);
}

double standard_deviation(std::span<const double> values) {
  if (values.size() < 2) return 0;
  const double centre = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

double robust_deviation(std::span<const double> values) {
  const double centre = median(values);
  std::vector<double> distances;
  distances.reserve(values.size());
  for (const double value : values) distances.push_back(std::abs(value - centre));
  return 1.4826 * median(distances);
}

std::vector<double> spread_quantiles(std::span<const double> values, std::size_t most) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  if (sorted.size() <= most) return sorted;
  std::vector<double> quantiles;
  for (std::size_t i = 0; i < most; ++i) {
    const double fraction = most > 1 ? static_cast<double>(i) / static_cast<double>(most - 1) : 0.5;
    quantiles.push_back(sorted_quantile(sorted, fraction));
  }
  return quantiles;
}

double normal_quantile(double probability) {
  return boost::math::quantile(boost::math::normal_distribution<double, Policy>(), probability);
}

double student_quantile(double probability, double degrees_of_freedom) {
  // It is slow, and the cases of a suite ask for the same few. To a map, NaN equals any key.
  thread_local std::map<std::pair<double, double>, double> known;
  const std::pair key{probability, degrees_of_freedom};
  if (const auto found = known.find(key); found != known.end() && found->first == key)
    return found->second;
  const double value = boost::math::quantile(
      boost::math::students_t_distribution<double, Policy>(degrees_of_freedom), probability);
  if (known.size() < 1000 && std::isfinite(value)) known.emplace(key, value);
  return value;
}

}  // namespace slowdiff
