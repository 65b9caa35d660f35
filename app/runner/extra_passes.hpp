#pragma once

#include <optional>
#include <string>

#include "app/runner/hooks.hpp"
#include "app/workers/gpu_check.hpp"
#include "reports/model/report.hpp"
#include "scenarios/scenario.hpp"

namespace slowdiff {

struct PassOptions {
  bool explain = true;
  std::optional<std::string> trace_dir;
  bool quotes_source = true;
  bool times_kernels = false;
};

// Asks once, and only if there is need.
class GpuStatus {
 public:
  const GpuCheck& get() { return check_ ? *check_ : check_.emplace(check_gpu()); }
  // Throws CaseEnded for a built-in GPU case where no GPU works.
  void require_for(const CasePlan& plan);

 private:
  std::optional<GpuCheck> check_;
};

// The probe pass and the trace pass of a case that has been timed. Each has a process of its own,
// so that no timed sample carries a probe. `label` tells the timelines of a pair's sides apart.
// `pace` is the time per call of the slower of them.
void run_extra_passes(const CasePlan& plan, const PassOptions& options, GpuStatus& gpu,
                      const Hooks& hooks, Case& measured, const std::string& label = "",
                      double pace = 0);

}  // namespace slowdiff
