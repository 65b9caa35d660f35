#pragma once

#include <optional>

#include "app/runner/progress.hpp"
#include "probes/process/program_lookout.hpp"
#include "reports/model/report.hpp"
#include "scenarios/scenario.hpp"

namespace slowdiff {

// Looks for a known harness in a command that is timed as a process, during its first runs.
class HarnessWatch {
 public:
  // `plan` must outlive this object.
  explicit HarnessWatch(const CasePlan& plan);

  // If there was one, says so and marks the case as suspect.
  void warn(Case& measured, Progress& progress);

 private:
  const CasePlan& plan_;
  std::optional<ProgramLookout> lookout_;
};

}  // namespace slowdiff
