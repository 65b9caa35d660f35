#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "reports/model/report.hpp"

namespace slowdiff {

// The wall time of a case that ran, if it is above zero.
std::optional<Estimate> positive_time(const Case& measured);

struct SweepPoint {
  const Case* measured;
  double value;
  double seconds;
  Interval interval;  // just `seconds` where the case has none
};

// Cases of one scenario that differ only in one numeric parameter.
struct Sweep {
  std::string parameter;
  std::vector<SweepPoint> points;  // two or more, with rising values

  const Case& first_case() const { return *points.front().measured; }
  // The id of its cases without the parameter: "gesv/dtype=f32".
  std::string label() const;
};

std::vector<Sweep> find_sweeps(const Report& report);

// Text that two sets of parameters share only if they are equal outside `left_out`.
std::string params_key(const Params& params, std::span<const std::string> left_out);

// Evidence with the keys that every finding about a sweep has.
Value sweep_evidence(const Sweep& sweep, const SweepPoint& from, const SweepPoint& to);

std::vector<Finding> find_cliffs(const Sweep& sweep);
std::optional<Finding> find_scaling(const Sweep& sweep);
std::vector<Finding> find_crossovers(std::span<const Sweep> sweeps);

}  // namespace slowdiff
