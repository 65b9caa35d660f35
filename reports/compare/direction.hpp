#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/model/metric.hpp"

namespace slowdiff {

// Sets the direction that --better gave, if it gave one.
Metric directed(Metric metric, std::optional<bool> lower_is_better);

// What a case is gated on where wall time is asked for and it has none, those with a direction
// first. --better serves those that have no direction. Empty for any other case.
std::vector<Metric> metrics_in_place_of_time(const Case& measured, const Metric& asked,
                                             std::optional<bool> lower_is_better);

std::string direction_request(const Metric& metric);

}  // namespace slowdiff
