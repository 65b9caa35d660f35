#pragma once

#include "reports/compare/metric_rules.hpp"

namespace slowdiff {

// For a metric that slowdiff has counted on either side. Counts do not drift, so the interval is
// only as wide as they differ between processes. Both must have the metric.
CaseDiff judge_counts(const Case& base, const Case& head, const MetricRule& rule);

}  // namespace slowdiff
