#pragma once

#include <functional>
#include <vector>

#include "app/engine/sizing.hpp"
#include "app/engine/turn.hpp"

namespace slowdiff {

// One process of each side of a program that is measured by its steps. Either way of running them
// gives every side the same steps, as far as it has them.
class SteppedPrograms {
 public:
  // Of each side, as Worker::sample gives them. The sides have equally many.
  using Slice = std::vector<std::vector<Sample>>;

  SteppedPrograms(Turn& turn, Trial& trial);

  // They start together, and then each is held while the other takes a few steps. It goes on until
  // `wants_more` says no, or a program ends.
  void run_in_turns(const std::function<bool(const Slice&)>& wants_more);
  // Each has the machine to itself, for about `seconds` of steps. Empty if one had too few.
  Slice run_one_at_a_time(double seconds);

  // Of the slowest side.
  double start_up_seconds() const;
  MemoryUse memory_use(std::size_t side) const { return workers_[side]->memory_use(); }
  Sampled sampled(std::vector<Sample> samples) const;
  const WorkerFacts& facts(std::size_t side) const { return workers_[side]->facts(); }

 private:
  Worker& launch(std::size_t side);
  void start(std::size_t side);
  void note_unequal_lengths(bool head_is_shorter);
  void choose_batch(const std::vector<Sample>& samples);

  Turn& turn_;
  Trial& trial_;
  std::vector<std::unique_ptr<Worker>> workers_;
  double step_seconds_ = 0;
};

}  // namespace slowdiff
