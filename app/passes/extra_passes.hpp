#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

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

// One side of a case that has been timed.
struct PassSubject {
  const CasePlan& plan;
  std::vector<pid_t> servers;      // what its `before` left running
  std::string label;               // tells the timelines of a pair's sides apart
  double pace = 0;                 // the time per call of the slowest side
  std::uint64_t calls_before = 0;  // to make before any is watched
};

// The probe pass and the trace pass. Each has a process of its own, so that no timed sample carries
// a probe.
void run_extra_passes(const PassSubject& subject, const PassOptions& options, GpuStatus& gpu,
                      Case& measured);

}  // namespace slowdiff
