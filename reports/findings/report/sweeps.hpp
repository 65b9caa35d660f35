#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "reports/model/report.hpp"

namespace slowdiff {

// The wall time of a case that ran, if it is above zero.
std::optional<Estimate> positive_time(const Case& measured);

// "gesv/batch=1,dtype=f32", or without the first part if `scenario` is empty.
std::string label_of(const std::string& scenario, const std::vector<std::string>& settings);

// A parameter's value in a sentence: whole numbers in full, others to six digits.
std::string value_text(double value);

struct SweepPoint {
  const Case* measured;
  double value;
  double seconds;
  Interval interval;  // just `seconds` where the case has none
};

// Cases of one scenario that differ only in one numeric parameter.
struct Sweep {
  std::string parameter;
  // Each "K=V" that sets it apart from other cases of the scenario, sorted.
  std::vector<std::string> settings;
  std::vector<SweepPoint> points;  // two or more, with rising values

  const Case& first_case() const { return *points.front().measured; }
  std::string label() const { return label_of(first_case().scenario, settings); }
};

std::vector<Sweep> find_sweeps(const Report& report);

// Text that two sets of parameters share only if they are equal outside `left_out`.
std::string params_key(const Params& params, std::span<const std::string> left_out);

// The start of a finding about the stretch between two points.
Finding sweep_finding(FindingKind kind, const Sweep& sweep, const SweepPoint& from,
                      const SweepPoint& to);

std::vector<Finding> find_cliffs(const Sweep& sweep);
std::optional<Finding> find_scaling(const Sweep& sweep);
std::vector<Finding> find_crossovers(std::span<const Sweep> sweeps);

}  // namespace slowdiff
