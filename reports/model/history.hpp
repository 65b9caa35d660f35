#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "reports/model/metric.hpp"

namespace slowdiff {

// A slowdown or a failure fails the gate for so many runs: a working week of nightly ones.
inline constexpr std::size_t recent_runs = 5;

struct LevelChange {
  std::size_t index = 0;  // the first file at the new level, from 0
  double ratio = 1;       // infinite for a rise from zero
  // Set for slow creep: the last file of the slope that began at `index`.
  std::optional<std::size_t> until;
};

// A case that failed in its latest runs.
struct LatestFailure {
  std::size_t index = 0;  // the first file of those in a row
  std::string reason;     // of the latest
};

struct CaseHistory {
  std::string id;
  bool named_by_harness = false;
  std::optional<Metric> metric;      // where the case has no time, and is gated on what it has
  bool is_beside_the_first = false;  // or else it is one more series of the case, in that metric
  std::vector<std::optional<double>> values;  // one per file
  std::vector<LevelChange> changes;
  bool recent_slowdown = false;  // fails the gate
  // The last runs over the level before them, where they stand out. They may yet prove outliers.
  std::optional<LevelChange> unconfirmed;
  bool unresolved = false;  // those last runs are too bad to pass
  std::optional<LatestFailure> failure;
  bool removed = false;  // the last run is the first without it
  bool lost = false;     // the last run is the first that skipped it, or stopped short of it
};

struct History {
  Metric metric;
  double threshold = 0.05;
  std::vector<std::string> files;
  std::vector<CaseHistory> cases;
  std::vector<std::string> notes;
};

}  // namespace slowdiff
