#include "reports/findings/causes/trace_comparison.hpp"

#include <algorithm>
#include <cmath>

#include "reports/findings/causes/thresholds.hpp"
#include "reports/model/trace_names.hpp"

namespace slowdiff {
namespace {

constexpr double least_traced_share = 0.05;  // a trace is exact, so it can name less than samples

}  // namespace

TraceComparison::TraceComparison(const GpuActivity& base, const GpuActivity& head,
                                 const TracedChange& change)
    : base_(base),
      head_(head),
      change_(change),
      direction_(change.added_seconds > 0 ? 1 : -1),
      change_seconds_(std::abs(change.added_seconds)),
      work_(base, head, change.added_seconds > 0 ? 1 : 0) {}

std::vector<Finding> TraceComparison::findings() {
  if (base_.has_device_events && head_.has_device_events) {
    add_device_work();
    if (change_.counts_idle) add_idle_time();
  } else if (add_host_operators() < majority * change_seconds_ && !change_.has_sampled_python) {
    add_host_ranges();
  }
  std::ranges::stable_sort(findings_, std::greater{}, [](const Finding& f) { return *f.share; });
  return std::move(findings_);
}

double TraceComparison::moved(double GpuActivity::* total) const {
  return direction_ * (head_.*total / static_cast<double>(head_.calls) -
                       base_.*total / static_cast<double>(base_.calls));
}

const PerCall& TraceComparison::slower_side(const TraceItem& item) const {
  return direction_ > 0 ? item.head : item.base;
}

bool TraceComparison::matters(double seconds) const {
  return seconds >= least_traced_share * change_seconds_;
}

bool TraceComparison::is_beyond_jitter(double base, double head, double least_step_share) const {
  const double step_seconds = (change_.counts_idle ? base_.span_seconds : base_.busy_seconds) /
                              static_cast<double>(base_.calls);
  return change_.decided ||
         (differ(base, head) && std::abs(head - base) >= least_step_share * step_seconds);
}

TraceItems TraceComparison::take_largest(TraceItems& ranked, double least_step_share) const {
  TraceItems taken, left;
  for (TraceItem& item : ranked) {
    const bool named = taken.size() < most_of_a_kind && item.name != other_names &&
                       matters(item.moved) &&
                       is_beyond_jitter(item.base.seconds, item.head.seconds, least_step_share);
    (named ? taken : left).push_back(std::move(item));
  }
  ranked = std::move(left);
  return taken;
}

Finding& TraceComparison::add(Finding found, double seconds) {
  found.share = seconds / change_seconds_;
  return findings_.emplace_back(std::move(found));
}

Finding& TraceComparison::add(FindingKind kind, std::string message, const TraceItem& item) {
  return add({.kind = kind, .message = std::move(message), .subject = item.name}, item.moved)
      .with("name", item.name)
      .with_sides("seconds", item.base.seconds, item.head.seconds)
      .with_sides("count", item.base.count, item.head.count);
}

}  // namespace slowdiff
