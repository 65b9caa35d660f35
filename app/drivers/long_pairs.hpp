#pragma once

#include <array>
#include <functional>

#include "app/engine/sizing.hpp"
#include "app/engine/turn.hpp"

// A round's processes make only a few calls. So before a case passes, and if its times are still
// rising, one process a side runs on, and others do if that shows a late slowdown.
namespace slowdiff {

class LongRun {
 public:
  // Samples of the same calls, of the base and of the head.
  void add_point(double step, const std::array<std::vector<Sample>, 2>& samples, const Trial& trial,
                 const Metric& metric);
  // After each point.
  void add_memory(std::size_t side, const MemoryUse& use);
  ProcessRun process_from(std::size_t side, std::size_t point) const;

  LongPair pair;
  std::uint64_t calls_per_sample = 1;

 private:
  std::vector<std::array<std::vector<Sample>, 2>> points_;
};

bool needs_long_pair(const Trial& trial, const Metric& metric, const CaseDiff& verdict);

// What a call of each side takes, together.
double seconds_per_pair_of_calls(const Trial& trial);

// Adds as many as it takes to the evidence. Once a late slowdown is confirmed, its samples replace
// the trial's processes.
void add_long_pairs(Trial& trial, const CaseDiff& verdict, const std::function<LongRun()>& run);

}  // namespace slowdiff
