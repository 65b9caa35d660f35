#pragma once

#include <memory>
#include <vector>

#include "app/engine/turn.hpp"
#include "reports/model/diff.hpp"

namespace slowdiff {

// Measures the batch of one turn, on every side. CaseEnded ends the running side of all its cases.
class Source {
 public:
  virtual ~Source() = default;

  // Runs each side in fresh processes, and adds at most one round to each trial.
  virtual void measure_round() = 0;
  // Records what the turn's rounds have in common.
  virtual void close() {}
  // Whether a check of its own bears a verdict out. If not, it has resized the trial's samples.
  virtual bool confirms(Trial& /*trial*/, const CaseDiff& /*verdict*/) { return true; }
  // Adds evidence of what its rounds are too short to show, once they have given a verdict.
  virtual void look_further(Trial& /*trial*/, const CaseDiff& /*verdict*/) {}
};

// One way of measuring.
struct Driver {
  std::unique_ptr<Source> (*open)(Turn& turn);
  // Splits the waiting trials into those that share processes. Null if each has its own.
  std::vector<std::vector<Trial*>> (*batches_of)(Batch waiting) = nullptr;
  bool can_share_a_base = false;  // it measures a batch as one Lineup
};

template <class OwnSource>
std::unique_ptr<Source> open_source(Turn& turn) {
  return std::make_unique<OwnSource>(turn);
}

}  // namespace slowdiff
