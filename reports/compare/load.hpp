#pragma once

#include "reports/model/report.hpp"

namespace slowdiff {

// What other programs on the machine may have done to a stored run's wall time.
class Load {
 public:
  explicit Load(const Case& measured);

  // Whether `preempted_seconds` is all that they took. It counts the main thread's waits alone, so
  // it is not for work in threads or children.
  bool is_accounted_for() const { return accounted_; }

  // How much more they may have stretched this run than `other`, on a log scale. `beyond_cpu` is
  // how much more its wall time differs from the other's than its CPU time does.
  double most_stretch_over(const Load& other, double beyond_cpu) const;

  // The same for what remains once the waits are taken off: they also empty its caches.
  double most_cache_stretch_over(const Load& other) const;

  // How much they may have shortened it: threads that they crowd onto one CPU hand work over
  // without having to wake another.
  double most_gain() const { return most_gain_; }

 private:
  double crowding_over(const Load& other) const;

  double crowding_;  // the log of the load reference
  bool accounted_ = true;
  double most_stretch_ = 0, most_gain_ = 0;
};

// The longest that a thread waits for its turn on a busy CPU, for each rival: a tick at 250 Hz.
inline constexpr double time_slice_seconds = 0.004;

// How often a call gave up the CPU by itself, as when it hands work to another thread.
double hand_overs(const Case& measured);

}  // namespace slowdiff
