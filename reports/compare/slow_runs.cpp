#include "reports/compare/slow_runs.hpp"

#include <algorithm>
#include <functional>
#include <vector>

namespace slowdiff {
namespace {

// Stalls of the machine fall on either side. Even with a tail as heavy as Cauchy's, the three
// longest fall on one, and are twice any of the other's, once in 64 times.
constexpr std::size_t fewest_slow_runs = 3;
constexpr double least_factor = 2;
// The other side may have a few stalls, if this side has so many more slow runs for each.
constexpr std::size_t most_stalls = 3, slow_runs_per_stall = 8;

// Slow runs in a row may be one stall, so they count once.
std::size_t times_above(std::span<const double> losses, double limit) {
  std::size_t times = 0;
  for (std::size_t i = 0; i < losses.size(); ++i) {
    times += losses[i] > limit && (i == 0 || losses[i - 1] <= limit);
  }
  return times;
}

}  // namespace

bool slow_runs_recur(std::span<const double> losses, std::span<const double> other_losses) {
  std::vector<double> longest(std::min(other_losses.size(), most_stalls + 1));
  std::ranges::partial_sort_copy(other_losses, longest, std::greater{});
  for (std::size_t stalls = 0; stalls < longest.size(); ++stalls) {
    const double limit = least_factor * std::max(0.0, longest[stalls]);
    if (times_above(losses, limit) >= fewest_slow_runs + stalls * slow_runs_per_stall) return true;
  }
  return false;
}

}  // namespace slowdiff
