#pragma once

#include <algorithm>
#include <vector>

#include "reports/compare/compare.hpp"

namespace slowdiff {

// How one metric of one case is judged.
struct MetricRule {
  Metric metric;
  double threshold = 0.05;
  double least_change = 0;  // in the metric's unit
  bool is_gated = true;
  bool is_asked_for = true;  // by name; a case may lack the others
  double error = 0;  // of its interval, where it is not the one that decides when pairs stop

  double threshold_at(double base) const {
    return base > 0 ? std::max(threshold, least_change / base) : threshold;
  }
};

MetricRule rule_for(const CompareOptions& options, const Metric& metric, const Case& base,
                    const Case& head);

// The first metric's, and then those of all others that are compared. `cases` share the chance of
// error.
std::vector<MetricRule> rules_for(const CompareOptions& options, const Case& base, const Case& head,
                                  std::size_t cases);

// The metric whose pairs decide when measuring stops: the first that timed samples hold, or else
// wall time.
Metric paired_metric(const CompareOptions& options);

// Whether its peak may be that of other benchmarks, or grow with the harness's iterations.
bool lacks_own_memory(const Case& measured);

}  // namespace slowdiff
