#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>

#include "app/runner/hooks.hpp"
#include "app/workers/worker.hpp"
#include "reports/compare/pair_referee.hpp"
#include "reports/model/metric.hpp"

namespace slowdiff {

// One case, measured on both sides. Index 0 is the base and 1 the head.
struct PairedCase {
  std::array<const CasePlan*, 2> plans{};
  std::array<Case, 2> sides;
  PairedData data;
  std::array<Sample, 2> totals;  // of the samples in the pairs
  std::optional<int> last_side;  // the one that ran last
  bool head_timed_out = false;
  // False for a metric that pairs cannot give: one from the probe pass, or a count of zero.
  bool metric_is_paired = true;

  bool is_running() const { return sides[0].status == Status::ok && sides[1].status == Status::ok; }
};

struct Turn {
  const Metric& metric;
  double budget_seconds;
  Hooks& hooks;
  std::function<bool()> coin;
  // Asked after each pair.
  std::function<bool()> wants_more;
};

// Adds pairs, each from fresh processes and in an order that the coin decides. A side that fails or
// is skipped ends the turn, and is marked so.
void take_turn(PairedCase& paired, const Turn& turn);

}  // namespace slowdiff
