#pragma once

#include <array>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "app/runner/hooks.hpp"
#include "app/suites/suite.hpp"
#include "app/workers/worker.hpp"
#include "reports/compare/pair_referee.hpp"
#include "reports/model/metric.hpp"

namespace slowdiff {

// What the two sides gave in the rounds of one pair.
class PairDraft {
 public:
  using Values = std::array<std::vector<double>, 2>;

  void add_round(const Values& values);
  std::optional<Pair> finish(const Values& values) const;

 private:
  std::vector<double> ratios_;  // of head to base, for a metric that single samples hold
};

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
  std::set<std::string> notes;
  // Of a benchmark whose harness does the timing: absent until a first pair has sized it.
  std::optional<Effort> effort;
  bool has_restarted = false;  // with longer samples
  int vain_tries = 0;          // in a row, at a pair of kernel times

  bool is_running() const { return sides[0].status == Status::ok && sides[1].status == Status::ok; }
  void end(int side, const CaseEnded& ending);
  void add_pair(const std::array<ProcessRun, 2>& runs, const Metric& metric,
                const PairDraft& raw = {}, const PairDraft& undisturbed = {});
};

struct Turn {
  const Metric& metric;
  double budget_seconds;
  Hooks& hooks;
  std::function<bool()> coin;
  // Asked after each pair.
  std::function<bool()> wants_more;
};

std::array<int, 2> random_order(const Turn& turn);

// Adds pairs, each from fresh processes and in an order that the coin decides. A side that fails or
// is skipped ends the turn, and is marked so.
void take_turn(PairedCase& paired, const Turn& turn);

// Adds one pair, from workers that serve several cases and have this one next.
// `starting_seconds` is its share of what starting them took.
void take_pair_in(const std::array<Worker*, 2>& workers, PairedCase& paired, const Turn& turn,
                  double starting_seconds);

}  // namespace slowdiff
