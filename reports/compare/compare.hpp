#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reports/model/diff.hpp"

namespace slowdiff {

struct CompareOptions {
  Metric metric;
  std::vector<Metric> others{"memory", "gpu_memory"};  // gated beside it
  bool names_metrics = false;  // if not, only a case that has them is compared on those
  std::map<std::string, double> thresholds;  // by metric
  // By --better. It also serves the cases that have no time, and a counter of unknown direction.
  std::optional<bool> lower_is_better;
  // Overrides the scenarios' own.
  std::optional<double> threshold;
  std::string base_name = "base", head_name = "head";
  // The parts into which --shard split the suite. Each gets that share of the chance of error.
  std::size_t shard_count = 1;
};

double threshold_for(const CompareOptions& options, const Case& base, const Case& head);

// Matches the cases, judges them and explains them.
Diff compare_reports(const Report& base, const Report& head, const CompareOptions& options);

// The same for two sides measured in pairs, whose verdicts are in `judged`, by id. Each is that of
// paired_metric, and holds those of the others.
Diff compare_paired(const Report& base, const Report& head,
                    const std::map<std::string, CaseDiff>& judged, const CompareOptions& options);

}  // namespace slowdiff
