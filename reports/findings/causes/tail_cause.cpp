#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "reports/findings/causes/causes.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t fewest_samples = 10;  // for a spread, and for a tail that is no accident
// A slow sample is beyond both a share of the median and so many standard deviations.
constexpr double least_slowness = 0.25, least_deviations = 4;
constexpr double own_tail_factor = 10;  // outliers vary widely between runs of unchanged code

// The samples that lie far above their side's median.
struct Tail {
  double count = 0;
  double fraction = 0;
  double typical_seconds = 0;  // of all samples
  double slow_seconds = 0;     // the mean of those in the tail
  double excess_seconds = 0;   // what they add to the mean
};

Tail tail_of(const Case& measured, const Metric& metric) {
  std::vector<double> samples = samples_of(measured, metric);
  if (samples.size() < fewest_samples) return {};
  const auto all = static_cast<double>(samples.size());
  Tail tail{.typical_seconds = median(samples)};
  const double limit =
      tail.typical_seconds +
      std::max(least_slowness * tail.typical_seconds, least_deviations * robust_deviation(samples));
  std::erase_if(samples, [&](double sample) { return sample <= limit; });
  if (samples.empty()) return tail;
  tail.count = static_cast<double>(samples.size());
  tail.fraction = tail.count / all;
  tail.slow_seconds = std::accumulate(samples.begin(), samples.end(), 0.0) / tail.count;
  tail.excess_seconds = tail.fraction * (tail.slow_seconds - tail.typical_seconds);
  return tail;
}

// Other work on the machine gives wall times a tail too, but not CPU times.
bool is_own_tail(const TimeChange& change) {
  const Tail slow = tail_of(change.slow(), "cpu"), fast = tail_of(change.fast(), "cpu");
  return slow.count >= fewest_samples && slow.slow_seconds > sure_factor * slow.typical_seconds &&
         slow.excess_seconds > own_tail_factor * fast.excess_seconds &&
         slow.excess_seconds > majority * change.seconds;
}

}  // namespace

std::optional<Finding> tail_cause(const TimeChange& change, const Metric& metric, bool by_mean) {
  const bool is_verdict = by_mean && change.decided;
  if (!is_verdict && !((by_mean || change.decided) && is_own_tail(change))) return std::nullopt;
  const Tail base = tail_of(change.base, metric);
  const Tail head = tail_of(change.head, metric);
  const Tail& slow = change.sign > 0 ? head : base;
  if (slow.count == 0) return std::nullopt;

  const std::string text =
      fmt::format("slow samples: {:.1f}% -> {:.1f}% of all, taking {} where a typical one takes {}",
                  100 * base.fraction, 100 * head.fraction, format_seconds(slow.slow_seconds),
                  format_seconds(slow.typical_seconds));
  Finding found{FindingKind::tail, text};
  found.with_sides("fraction", base.fraction, head.fraction);
  found.with("slow_seconds", slow.slow_seconds).with("typical_seconds", slow.typical_seconds);
  // A tail is no part of a change in the typical time: it comes on top.
  if (!by_mean) return found;
  const double part = change.growth(base.excess_seconds, head.excess_seconds);
  if (part < least_share * change.seconds) return std::nullopt;
  return change.charge(found, part);
}

}  // namespace slowdiff
