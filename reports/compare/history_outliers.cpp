#include "reports/compare/history_outliers.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "reports/stats/descriptive.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t least_reach = 2, most_reach = 5;  // outliers in a row
constexpr std::size_t fewest_for_a_rate = 20;  // fewer values do not show how common they are
// Small beside the 5% of false alarms, since every case of a suite runs this risk.
constexpr double chance_of_a_longer_row = 0.002;

bool is_outside(double value, double one, double other, double tolerance) {
  return value < std::min(one, other) - tolerance || value > std::max(one, other) + tolerance;
}

// A running median follows steps and slopes, but no excursion of `reach` values or fewer. It also
// misses a short, uneven level between two steps, so what lies between its surroundings stays.
LogSeries without_excursions(const LogSeries& series, std::size_t reach, double tolerance) {
  const auto centre = [&](std::size_t begin, std::size_t end) {
    return median(std::span(series.logs).subspan(begin, std::min(end, series.size()) - begin));
  };
  LogSeries kept;
  for (std::size_t i = 0; i < series.size(); ++i) {
    const std::size_t side = std::min({reach, i, series.size() - 1 - i}), span = 2 * reach - 1;
    const double log = series.logs[i];
    const bool strays =
        side > 1 && std::abs(log - centre(i - side, i + side + 1)) > tolerance &&
        is_outside(log, centre(i - std::min(i, span), i), centre(i + 1, i + 1 + span), tolerance);
    if (!strays) kept.add(series.files[i], log);
  }
  return kept;
}

// A spike does not take its neighbour along: that one must also stray from the last value kept.
LogSeries without_spikes(const LogSeries& series, double tolerance) {
  const std::vector<double>& logs = series.logs;
  LogSeries kept;
  for (std::size_t i = 0; i < logs.size(); ++i) {
    if (i == 0 || i + 1 == logs.size() ||
        !is_outside(logs[i], logs[i - 1], logs[i + 1], tolerance) ||
        !is_outside(logs[i], kept.logs.back(), logs[i + 1], tolerance)) {
      kept.add(series.files[i], logs[i]);
    } else if (i + 2 == logs.size() && std::abs(logs[i + 1] - kept.logs.back()) > tolerance) {
      // The last run has not come back, so the two of them may be a new level.
      kept.add(series.files[i], median(std::array{kept.logs.back(), logs[i], logs[i + 1]}));
    }
  }
  return kept;
}

// A level needs two values, so one between two levels would be taken for noise of either.
LogSeries without_halfway_values(const LogSeries& series, double tolerance) {
  const auto jumps_to = [&](std::size_t i) {
    return std::abs(series.logs[i] - series.logs[i - 1]) > tolerance;
  };
  LogSeries kept;
  for (std::size_t i = 0; i < series.size(); ++i) {
    const bool is_halfway = i >= 2 && i + 2 < series.size() && !jumps_to(i - 1) && jumps_to(i) &&
                            jumps_to(i + 1) && !jumps_to(i + 2);
    if (!is_halfway) kept.add(series.files[i], series.logs[i]);
  }
  return kept;
}

}  // namespace

LogSeries without_outliers(const LogSeries& series, double tolerance) {
  // The more single outliers there are, the more of them fall side by side by chance.
  const auto count = static_cast<double>(series.size());
  const double rate = 1 - static_cast<double>(without_spikes(series, tolerance).size()) / count;
  std::size_t reach = least_reach;
  while (reach < most_reach && series.size() >= fewest_for_a_rate &&
         count * std::pow(rate, reach + 1) > chance_of_a_longer_row) {
    ++reach;
  }
  LogSeries kept = without_spikes(without_excursions(series, reach, tolerance), tolerance);
  if (kept.size() < 3) return kept;
  // An end is pulled in, not dropped, so that two slow runs count even if they are unlike.
  const auto pull_in = [&](double& end, std::span<const double> three) {
    if (std::abs(end - median(three)) > tolerance) end = median(three);
  };
  pull_in(kept.logs.front(), std::span(kept.logs).first(3));
  pull_in(kept.logs.back(), std::span(kept.logs).last(3));
  return without_halfway_values(kept, tolerance);
}

}  // namespace slowdiff
