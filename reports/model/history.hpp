#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "reports/model/metric.hpp"

namespace slowdiff {

struct LevelChange {
  std::size_t index = 0;  // the first file at the new level, from 0
  double ratio = 1;
  // Set for slow creep: the last file of the slope that began at `index`.
  std::optional<std::size_t> until;
};

struct CaseHistory {
  std::string id;
  std::vector<std::optional<double>> values;  // one per file
  std::vector<LevelChange> changes;
  bool recent_slowdown = false;  // fails the gate
};

struct History {
  Metric metric;
  double threshold = 0.05;
  std::vector<std::string> files;
  std::vector<CaseHistory> cases;
  std::vector<std::string> notes;
};

}  // namespace slowdiff
