#include <algorithm>

#include "app/drivers/drivers.hpp"
#include "app/drivers/suite_batches.hpp"
#include "app/drivers/worker_round.hpp"

namespace slowdiff {
namespace {

// Where starting is costly, each pair is made to count.
constexpr double least_sampling_per_shared_start = 1.0 / 3,
                 longest_sampling_for_start_seconds = 0.1;

class SuiteWorkerSource final : public Source {
 public:
  explicit SuiteWorkerSource(Turn& turn) : turn_(turn) {}

  void measure_round() override {
    launch_workers();
    const double start_up_seconds = turn_.charge(turn_.batch);
    for (Trial* trial : turn_.batch) {
      if (!trial->is_running() || !std::ranges::all_of(workers_, &Worker::is_alive)) break;
      measure(*trial, start_up_seconds / static_cast<double>(turn_.batch.size()));
      // A test that is slow itself has had its budget.
      const double own_seconds = turn_.charge(std::array{trial});
      trial->evidence.shares_start_up |= turn_.batch.size() > 1 && own_seconds < start_up_seconds;
    }
    for (const auto& worker : workers_) {
      if (worker) worker->dismiss();
    }
    for (const auto& worker : workers_) {
      if (worker) worker->await_exit();
    }
  }

 private:
  // All start before any is awaited, which halves the wait.
  void launch_workers() {
    Trial& first = *turn_.batch.front();
    workers_.resize(first.sides.size());
    for (const std::size_t side : turn_.order()) {
      turn_.attempt(turn_.batch, [&] {
        const CasePlan& plan = turn_.enter(first, side);
        workers_[side] = turn_.testbed.launch(plans_of(turn_.batch, side));
        // The other side's wrapper may write over this one's files.
        if (suite_of(plan)->command().stop) workers_[side]->await_ready();
      });
    }
    for (const std::size_t side : turn_.order()) {
      turn_.attempt(turn_.batch, [&] {
        turn_.enter(first, side);
        if (workers_[side] && workers_[side]->is_alive()) workers_[side]->await_ready();
      });
    }
  }

  // Whatever becomes of one side, the other starts and finishes the case too, so that both keep
  // their places in the list.
  void measure(Trial& trial, double start_up_seconds) {
    const std::array alone{&trial};
    WorkerRound round(turn_, alone);
    const std::optional<int> cpu = turn_.shared_cpu();
    for (const std::size_t side : turn_.order()) {
      if (cpu) workers_[side]->move_to_cpu(*cpu);
      turn_.attempt(alone, [&] { round.start(side, *workers_[side]); });
    }
    const double least_seconds = std::min(least_sampling_per_shared_start * start_up_seconds,
                                          longest_sampling_for_start_seconds);
    if (trial.is_running()) turn_.attempt(alone, [&] { round.sample(least_seconds); });
    if (!trial.is_running()) return round.abandon();
    if (turn_.batch.size() == 1) return;
    // A peak is a whole process's.
    for (TrialSide& side : trial.sides) {
      ProcessRun& run = side.measured.processes.back();
      run.peak_memory_bytes = run.early_peak_bytes = std::nullopt;
    }
  }

  Turn& turn_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace

const Driver suite_worker_driver{open_source<SuiteWorkerSource>, suite_batches};

}  // namespace slowdiff
