#pragma once

#include <span>

namespace slowdiff {

// Whether one side keeps having slow runs of a size that the other does not have. Each figure is
// the time that one of a side's runs lost, in the order of the runs.
bool slow_runs_recur(std::span<const double> losses, std::span<const double> other_losses);

}  // namespace slowdiff
