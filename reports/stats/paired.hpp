#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "reports/model/report.hpp"

namespace slowdiff {

// Two measurements made side by side, in random order. All are positive. The means differ from the
// typical values only where a side took several samples.
struct Pair {
  double base = 0, head = 0;
  double base_mean = 0, head_mean = 0;
};

struct RatioEstimate {
  double ratio = 1;                  // head over base
  std::optional<Interval> interval;  // absent with too few pairs
};

enum class Looks {
  once,  // the number of pairs did not depend on what they showed
  any,   // holds at every count at once, so that one may stop at will
};

// The median of the pairs' ratios. The interval inverts a sign test, so that it holds for any noise
// and any drift. It misses with probability `error` at most.
RatioEstimate typical_ratio(std::span<const Pair> pairs, double error, Looks looks);

// The geometric mean of two or more pairs' ratios, with Student's interval. Their deviation counts
// as at least `least_deviation`, on a log scale.
RatioEstimate steady_ratio(std::span<const Pair> pairs, double error, double least_deviation);

// The ratio of the two totals, which occasional slow runs move. The sum is normalised by its own
// squares, so that heavy tails widen the interval instead of breaking it.
RatioEstimate mean_ratio(std::span<const Pair> pairs, double error, Looks looks);

// All of the head's time over all of the base's, with no pair drawn in.
double total_ratio(std::span<const Pair> pairs);

// The fewest pairs for which typical_ratio, looked at once, has an interval.
std::size_t pairs_for_interval(double error);

}  // namespace slowdiff
