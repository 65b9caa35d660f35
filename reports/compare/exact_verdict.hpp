#pragma once

#include "reports/compare/compare.hpp"
#include "reports/compare/metric_rules.hpp"
#include "reports/model/history.hpp"

// Figures of machine code have no noise, so they need no interval and no second run.
namespace slowdiff {

// For a report of machine code, the defaults that take the place of time. Otherwise `options`.
CompareOptions suited_to(const Report& report, CompareOptions options);

// Both must have the metric.
CaseDiff judge_exact(const Case& base, const Case& head, const MetricRule& rule);

// Fills in `changes` and `recent_slowdown`.
void find_exact_changes(CaseHistory& series, const Metric& metric, double threshold);

}  // namespace slowdiff
