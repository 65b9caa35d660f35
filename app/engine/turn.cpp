#include "app/engine/turn.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace slowdiff {

std::vector<std::size_t> Turn::order(std::size_t places) const {
  std::vector<std::size_t> sides(places);
  std::iota(sides.begin(), sides.end(), 0);
  for (std::size_t left = sides.size(); left > 1; --left) {
    std::swap(sides[left - 1], sides[testbed.random_below(left)]);
  }
  return sides;
}

std::vector<std::size_t> Turn::starting_order(const Trial& trial) const {
  std::vector<std::size_t> sides = order();
  if (trial.rounds == 0) std::ranges::sort(sides);
  return sides;
}

std::optional<int> Turn::shared_cpu() const {
  return batch.front()->is_alone() ? std::nullopt : testbed.current_cpu();
}

const CasePlan& Turn::enter(Trial& trial, std::size_t side) {
  blame(side);
  running_trial_ = &trial;
  last_entered = side;
  testbed.prepare(*trial.sides[side].plan, trial.sides[side].measured);
  return *trial.sides[side].plan;
}

void Turn::attempt(Batch trials, const std::function<void()>& step) {
  try {
    step();
  } catch (const CaseEnded& ending) {
    for (Trial* trial : trials) {
      if (!has_one_base_ || running_side_ == 0 || trial == running_trial_)
        trial->end(running_side_, ending);
    }
  }
}

double Turn::charge(Batch trials) {
  const double now = testbed.now(), seconds = now - std::exchange(charged_until_, now);
  const auto count = static_cast<double>(trials.size());
  for (Trial* trial : trials)
    trial->evidence.spent_seconds += seconds * (has_one_base_ ? 2 / (count + 1) : 1 / count);
  return seconds;
}

void Turn::without_charge(const std::function<void()>& step) {
  const double start = testbed.now();
  step();
  charged_until_ += testbed.now() - start;
}

}  // namespace slowdiff
