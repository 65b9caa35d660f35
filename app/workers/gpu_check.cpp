#include "app/workers/gpu_check.hpp"

#include "app/workers/worker_process.hpp"

namespace slowdiff {

GpuCheck check_gpu() {
  constexpr double timeout_seconds = 60;
  std::optional<WorkerProcess> worker;
  try {
    worker.emplace(gpu_check_recipe(), timeout_seconds).start();
    return {.state = "ready", .environment = worker->facts().environment};
  } catch (const CaseEnded& ending) {
    const bool said_why = worker && ending.status == Status::skipped;
    return {said_why ? worker->facts().gpu_state : "broken", ending.reason};
  }
}

}  // namespace slowdiff
