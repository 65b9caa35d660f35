#pragma once

#include <optional>
#include <vector>

#include "reports/model/history.hpp"

namespace slowdiff {

// The steps and slow creep in a series that exceed `threshold` and that noise does not explain.
// A flat series shows one with a chance of about `error_rate` at most. Values that are absent or
// not positive are passed over. Takes near-linear time.
std::vector<LevelChange> find_level_changes(const std::vector<std::optional<double>>& values,
                                            double threshold, double error_rate);

}  // namespace slowdiff
