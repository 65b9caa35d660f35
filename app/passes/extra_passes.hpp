#pragma once

#include <sys/types.h>
#include <array>

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "app/passes/probe_pass.hpp"
#include "app/workers/gpu_check.hpp"
#include "reports/model/metric.hpp"
#include "scenarios/scenario.hpp"

namespace slowdiff {

struct PassOptions {
  bool explain = true;
  std::optional<std::string> trace_dir;
  bool quotes_source = true;
  bool times_kernels = false;
  bool gives_own_processes = false;  // to the benchmarks of a suite, for their memory
  std::vector<Metric> counted;
  std::vector<std::array<std::string, 2>> changed_files;  // of two commits, on each side

  // Those that a verdict needs.
  PassOptions without_causes() const {
    return {.explain = false,
            .times_kernels = times_kernels,
            .gives_own_processes = gives_own_processes,
            .counted = counted};
  }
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
  std::string label;               // tells the timelines of a pair's sides apart
  double pace = 0;                 // the time per call of the slowest side
  std::uint64_t calls_before = 0;  // to make before any is watched
  std::optional<ProbeLead> lead;
};

// The probe pass and the trace pass. Each has a process of its own, so that no timed sample carries
// a probe.
class ExtraPasses {
 public:
  ExtraPasses(PassSubject subject, const PassOptions& options, GpuStatus& gpu, Case& measured)
      : subject_(std::move(subject)), options_(options), gpu_(gpu), measured_(measured) {}

  // Takes them all, or with a lead the next few. Returns whether any is left. `servers` are what
  // the case's `before` left running.
  bool advance(const std::vector<pid_t>& servers);
  // These two add to the profile, and so come after those.
  void count();
  void watch_heap(const Metric& memory, std::uint64_t calls);
  // As code_pass gives them.
  std::set<std::string> loaded_code(const std::vector<pid_t>& servers,
                                    const std::string& triton_cache);

 private:
  PassSubject subject_;
  const PassOptions& options_;
  GpuStatus& gpu_;
  Case& measured_;
  std::optional<ProbePass> probes_;
};

}  // namespace slowdiff
