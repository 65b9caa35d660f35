#pragma once

#include <optional>
#include <span>
#include <vector>

#include "reports/model/diff.hpp"

namespace slowdiff {

// Where a series rose for good.
struct Onset {
  std::size_t start = 0;  // the first point that had risen
  std::size_t early = 0;  // how many points give `before`
  std::size_t late = 0;   // the first of those that give `after`
  bool creeps = false;    // it goes on rising, where a step stays level
  double before = 0, after = 0;
};

inline constexpr std::size_t fewest_onset_points = 12;

// Absent unless it ends at least `least_factor` times as high as it began, by `least_z` standard
// errors.
std::optional<Onset> find_onset(std::span<const double> values, double least_factor,
                                double least_z = 5);

// The standard error of the median of positive values, on a log scale.
double log_median_error(std::span<const double> values);

// A process's samples, by the call at which each began.
Course course_of(const ProcessRun& process, const Metric& metric);

// The same in few enough points to store and draw.
Course thinned(const Course& course);

// The steps of a trace or of a whole run, or else the process that most others are like. Empty if
// it is too short.
struct CaseCourse {
  Course course;
  std::optional<Onset> onset;
  bool is_of_steps = false;
};
CaseCourse course_of(const Case& measured, const Metric& metric);

}  // namespace slowdiff
