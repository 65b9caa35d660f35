#pragma once

#include <optional>
#include <vector>

#include "reports/model/finding.hpp"

namespace slowdiff {

// A finding as it is listed. Findings can account for the same time, as a changed line and the
// function that it calls do.
struct ListedFinding {
  const Finding* finding = nullptr;
  bool is_nested = false;      // its time is within that of a finding above it
  std::optional<int> percent;  // absent if nested; together they are at most 100
};

// Ranked findings, each nested one under the one that holds it, and without those that only repeat
// that one.
std::vector<ListedFinding> listed(const std::vector<Finding>& findings);

}  // namespace slowdiff
