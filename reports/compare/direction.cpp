#include "reports/compare/direction.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reports/stats/metric.hpp"

namespace slowdiff {

Metric directed(Metric metric, std::optional<bool> lower_is_better) {
  if (!lower_is_better || !(metric.is(Metric::Kind::other) || metric.is(Metric::Kind::device_code)))
    return metric;
  metric.lower_is_better = *lower_is_better;
  metric.has_direction = true;
  return metric;
}

std::vector<Metric> metrics_in_place_of_time(const Case& measured, const Metric& asked,
                                             std::optional<bool> lower_is_better) {
  if (!asked.is(Metric::Kind::wall) || measured.seconds || estimate(measured, asked)) return {};
  std::vector<Metric> metrics;
  for (const Metric metric : metrics_of(measured)) {
    metrics.push_back(metric.has_direction ? metric : directed(metric, lower_is_better));
  }
  std::ranges::stable_partition(metrics, &Metric::has_direction);
  return metrics;
}

std::string direction_request(const Metric& metric) {
  return fmt::format("nothing says which way {} is better; give --better lower or --better higher",
                     metric.name);
}

}  // namespace slowdiff
