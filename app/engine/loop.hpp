#pragma once

#include <span>

#include "app/engine/trial.hpp"

namespace slowdiff {

class TurnObserver {
 public:
  virtual ~TurnObserver() = default;

  // It may throw CaseEnded, for the first side. No budget pays for its time.
  virtual void before_turn(Batch /*batch*/) {}
  // Each round starts fresh processes. Its budget pays for these.
  virtual void before_round(Batch /*batch*/) {}
  virtual void after_round(Batch /*batch*/) {}
  // The pairs have given a verdict, and a long pair follows, of up to about `seconds`.
  virtual void before_long_pair(const Trial& /*trial*/, double /*seconds*/) {}
  virtual void after_turn(Batch /*batch*/) {}
};

// The one measuring loop. Trials take turns until each has ended, or its rule has had enough, so
// that each one's rounds are spread over the whole run and see all of its noise. Each must have a
// driver and a rule. After Interrupted they hold the rounds that had finished.
void measure(std::span<Trial> trials, const Metric& metric, Testbed& testbed,
             TurnObserver& observer);

}  // namespace slowdiff
