#include "reports/compare/slow_runs.hpp"

#include <algorithm>
#include <functional>
#include <vector>

#include "reports/compare/policy.hpp"

namespace slowdiff {
namespace {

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
  std::vector<double> longest(std::min(other_losses.size(), policy::most_stalls + 1));
  std::ranges::partial_sort_copy(other_losses, longest, std::greater{});
  for (std::size_t stalls = 0; stalls < longest.size(); ++stalls) {
    const double limit = policy::least_slow_run_factor * std::max(0.0, longest[stalls]);
    if (times_above(losses, limit) >=
        policy::fewest_slow_runs + stalls * policy::slow_runs_per_stall)
      return true;
  }
  return false;
}

}  // namespace slowdiff
