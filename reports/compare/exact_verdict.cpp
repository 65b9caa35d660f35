#include "reports/compare/exact_verdict.hpp"

#include <algorithm>
#include <cmath>

#include "reports/model/tools.hpp"
#include "reports/stats/metric.hpp"

namespace slowdiff {
namespace {

Verdict exact_verdict(double base, double head, const Metric& metric, double threshold) {
  const bool grew = head > base * (1 + threshold), shrank = base > head * (1 + threshold);
  if (!grew && !shrank) return Verdict::same;
  return grew == metric.lower_is_better ? Verdict::slower : Verdict::faster;
}

}  // namespace

CompareOptions suited_to(const Report& report, CompareOptions options) {
  // Such a file has no wall time: all that it times is kernels.
  if (tool_of(report).times_each_launch && !options.names_metrics) options.metric = "kernel";
  if (!tool_of(report).reads_device_code) return options;
  if (!options.threshold) options.threshold = 0;
  if (options.names_metrics) return options;
  options.others = device_code_metrics();
  options.metric = options.others.front();
  options.others.erase(options.others.begin());
  return options;
}

CaseDiff judge_exact(const Case& base, const Case& head, const MetricRule& rule) {
  const double before = estimate(base, rule.metric)->median;
  const double after = estimate(head, rule.metric)->median;
  CaseDiff diff{.verdict = exact_verdict(before, after, rule.metric, rule.threshold),
                .base = before,
                .head = after,
                .threshold = rule.threshold};
  if (before == after) {
    diff.ratio = 1;
  } else if (before > 0 && after > 0) {
    diff.ratio = after / before;
  }
  return diff;
}

void find_exact_changes(CaseHistory& series, const Metric& metric, double threshold) {
  std::optional<double> level;
  std::vector<double> before_recent_changes;
  for (std::size_t run = 0; run < series.values.size(); ++run) {
    const std::optional<double> value = series.values[run];
    if (!level) level = value;
    if (!value || exact_verdict(*level, *value, metric, threshold) == Verdict::same) continue;
    series.changes.push_back({run, *level > 0 ? *value / *level : HUGE_VAL});
    if (run + recent_runs >= series.values.size()) before_recent_changes.push_back(*level);
    level = value;
  }
  series.recent_slowdown = std::ranges::any_of(before_recent_changes, [&](double before) {
    return exact_verdict(before, *level, metric, threshold) == Verdict::slower;
  });
}

}  // namespace slowdiff
