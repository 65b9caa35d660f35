#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "app/engine/trial.hpp"

namespace slowdiff {

// One batch's stretch of the machine. It places the sides, knows which of them is running, and
// keeps the ledger of time.
class Turn {
 public:
  Turn(Testbed& machine, const Metric& measured, Batch trials, bool has_one_base = false)
      : testbed(machine),
        metric(measured),
        batch(trials),
        has_one_base_(has_one_base),
        charged_until_(machine.now()) {}

  // A random one, so that neither side always meets the state that the other leaves.
  std::vector<std::size_t> order() const { return order(batch.front()->sides.size()); }
  std::vector<std::size_t> order(std::size_t places) const;
  // The base first in a case's first round, so that a time-out of the head is known to be its own.
  std::vector<std::size_t> starting_order(const Trial& trial) const;
  // For all sides of a round: the cores of a shared machine differ in speed. A lone side has none.
  std::optional<int> shared_cpu() const;

  // Runs a side's hooks. What ends a case from now on is that side's doing.
  const CasePlan& enter(Trial& trial, std::size_t side);
  void blame(std::size_t side) { running_side_ = side; }
  // Ends the running side of `trials` if `step` throws CaseEnded.
  void attempt(Batch trials, const std::function<void()>& step);

  // Shares the time since the last charge among `trials`, and returns it. Each pays for all of a
  // shared base, so that a budget buys the pairs that it would alone.
  double charge(Batch trials);
  // Leaves the time since the last charge to no budget.
  void forgive() { charged_until_ = testbed.now(); }
  // For work that no budget pays for.
  void without_charge(const std::function<void()>& step);

  Testbed& testbed;
  const Metric& metric;
  const Batch batch;
  std::function<void(const Trial&, double seconds)> announce_long_pair;
  std::size_t last_entered = 0;  // in this turn, or else in the one before

 private:
  bool has_one_base_;  // for all of the batch, whose heads run apart
  std::size_t running_side_ = 0;
  const Trial* running_trial_ = nullptr;
  double charged_until_;
};

}  // namespace slowdiff
