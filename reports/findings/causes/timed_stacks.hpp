#pragma once

#include <algorithm>
#include <vector>

#include "reports/findings/causes/stack_changes.hpp"

namespace slowdiff {

// The slower side's seconds less the faster side's, with the error of sampling.
struct Gain {
  double seconds = 0, variance = 0;

  void add(double amount, double samples);
  // Whether it is at least that much, and more than sampling could give.
  bool reaches(double least) const;
};

// Both sides' placed stacks of one language, in seconds of the timed pass.
class TimedStacks {
 public:
  struct Entry {
    const PlacedStack* stack = nullptr;
    int side = 0;     // 0 is the base
    double gain = 0;  // its seconds; negative on the faster side
  };

  // It is empty unless both sides were sampled in that language.
  TimedStacks(const ProbedChange& change, StackChanges::Language language);

  // Those of a kind that is no time, as they are.
  TimedStacks(const TimeChange& change, Spent spent);

  const std::vector<Entry>& entries() const { return entries_; }
  // The gain that stands for all of the change.
  double whole() const { return whole_; }

 private:
  std::vector<Entry> entries_;
  double whole_ = 0;
};

// Where the time under `caller` is spent; "" if in the caller itself.
std::string leaf_under(const PlacedStack& stack, const PlacedFrame& caller);

template <class Key>
Key heaviest(const std::map<Key, double>& seconds) {
  return std::ranges::max_element(seconds, {}, [](const auto& one) { return one.second; })->first;
}

}  // namespace slowdiff
