#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/findings/causes/causes.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

// The samples that lie far above their side's median.
struct Tail {
  double count = 0;
  double fraction = 0;
  double typical_seconds = 0;  // of all samples
  double slow_seconds = 0;     // the mean of those in the tail
  double excess_seconds = 0;   // what they add to the mean
};

Tail tail_of(const Case& measured, const Metric& metric) {
  const std::vector<double> samples = samples_of(measured, metric);
  if (samples.size() < 10) return {};
  Tail tail{.typical_seconds = median(samples)};
  const double limit =
      tail.typical_seconds + std::max(0.25 * tail.typical_seconds, 4 * robust_deviation(samples));
  double sum = 0;
  for (const double sample : samples) {
    if (sample <= limit) continue;
    ++tail.count;
    sum += sample;
  }
  if (tail.count == 0) return tail;
  tail.fraction = tail.count / static_cast<double>(samples.size());
  tail.slow_seconds = sum / tail.count;
  tail.excess_seconds = tail.fraction * (tail.slow_seconds - tail.typical_seconds);
  return tail;
}

// Other work on the machine gives wall times a tail too, but not CPU times.
bool is_own_tail(const TimeChange& change) {
  const Tail base = tail_of(change.base, "cpu");
  const Tail head = tail_of(change.head, "cpu");
  const Tail& slow = change.sign > 0 ? head : base;
  return slow.count >= 10 && slow.slow_seconds > 2 * slow.typical_seconds &&
         change.factor(base.excess_seconds, head.excess_seconds) > 10 &&
         slow.excess_seconds > 0.5 * change.seconds;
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
  Value evidence = Value::object();
  evidence.set("base_fraction", base.fraction).set("head_fraction", head.fraction);
  evidence.set("slow_seconds", slow.slow_seconds).set("typical_seconds", slow.typical_seconds);
  // A tail is no part of a change in the typical time: it comes on top.
  if (!by_mean) return Finding{.kind = "tail", .message = text, .evidence = std::move(evidence)};
  const double part = change.growth(base.excess_seconds, head.excess_seconds);
  if (part < least_share * change.seconds) return std::nullopt;
  return change.finding("tail", text, part, std::move(evidence));
}

}  // namespace slowdiff
