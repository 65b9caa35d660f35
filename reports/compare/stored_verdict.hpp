#pragma once

#include <string>

#include "reports/compare/match.hpp"

namespace slowdiff {

// A stored interval is Welch's, widened for each of these that the scatter of processes cannot
// show.
enum class Widening {
  assumed_drift,      // between any two runs
  thin_data,          // summaries, few samples, or one stalled process
  compute_shift,      // what the compute reference misses of a change in the machine's speed
  emptied_caches,     // by other programs, where their time is taken off
  load,               // by other programs, where it cannot be
  uncorrected_ratio,  // the ratio before their time was taken off
  stopwatch,          // the reports' own ratio, where it points the other way
};

struct StoredRule {
  Metric metric;
  double threshold = 0.05;
  std::size_t cases_in_suite = 1;  // they share the chance of error
  // From imported_drift, if either side is imported.
  std::optional<double> imported_drift;
  std::optional<Widening> left_out;  // by the benchmark that shows what each buys
};

// Fills in the verdict and figures for two runs made at different times. Both must have the metric.
// The interval allows for the spread between processes and for the machine's drift.
CaseDiff judge_stored(const Case& base, const Case& head, const StoredRule& rule);

// Imported files hold no references, so their drift is assumed: a standard deviation, on a log
// scale. Where most cases of a large suite agree between the files, it is known to be less.
double imported_drift(const std::vector<Match>& matches, const Metric& metric);

}  // namespace slowdiff
