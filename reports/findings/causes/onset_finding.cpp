#include "reports/findings/causes/onset_finding.hpp"

#include <fmt/core.h>

#include "reports/stats/descriptive.hpp"
#include "support/units.hpp"

namespace slowdiff {

Finding onset_finding(const Course& course, const Onset& onset, const char* unit) {
  const std::span seconds = course.seconds;
  const double before = median(seconds.first(onset.early));
  const double after = median(seconds.subspan(onset.late));
  const double step = course.steps[onset.start];
  const std::string message =
      onset.creeps
          ? fmt::format("from {0} {1:.0f} on, a {0} grows from {2} to {3} by {0} {4:.0f}", unit,
                        step, format_seconds(before), format_seconds(after), course.steps.back())
          : fmt::format("from {0} {1:.0f} on, a {0} takes {2}, where it took {3}", unit, step,
                        format_seconds(after), format_seconds(before));
  return Finding{FindingKind::onset, message}
      .with("step", step)
      .with("shape", onset.creeps ? "creep" : "step")
      .with("before_seconds", before)
      .with("after_seconds", after);
}

}  // namespace slowdiff
