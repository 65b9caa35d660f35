#include <algorithm>

#include "app/drivers/drivers.hpp"
#include "app/drivers/long_workers.hpp"
#include "app/drivers/worker_round.hpp"

namespace slowdiff {
namespace {

// Where starting is costly, each pair is made to count.
constexpr double least_sampling_per_start = 1.0 / 8;

// A hook may put the other side's modules in place.
bool imports_ahead(const TrialSide& side) {
  const CasePlan& plan = *side.plan;
  return std::holds_alternative<PythonWorkload>(plan.workload) && plan.before.empty() &&
         plan.after.empty();
}

class WorkerSource final : public Source {
 public:
  explicit WorkerSource(Turn& turn) : turn_(turn), trial_(*turn.batch.front()) {}

  // Workers import side by side, but the rest of a set-up may need a file or a port to itself, and
  // a first call is timed.
  void measure_round() override {
    const double start = turn_.testbed.now();
    std::vector<std::unique_ptr<Worker>> workers(trial_.sides.size());
    const auto launched = [&](std::size_t side) -> Worker& {
      const CasePlan& plan = turn_.enter(trial_, side);
      if (!workers[side]) workers[side] = turn_.testbed.launch(std::array{&plan});
      return *workers[side];
    };
    const std::vector<std::size_t> order = turn_.starting_order(trial_);
    if (!trial_.is_alone() && std::ranges::all_of(trial_.sides, imports_ahead)) {
      for (const std::size_t side : order) launched(side).begin_imports();
      for (const std::size_t side : order) launched(side).await_ready();
    }
    WorkerRound round(turn_, trial_);
    for (const std::size_t side : order) round.start(side, launched(side));
    round.sample(least_sampling_per_start * (turn_.testbed.now() - start));
  }

  void look_further(Trial& trial, const CaseDiff& verdict) override {
    run_workers_on(turn_, trial, verdict);
    turn_.charge(turn_.batch);
  }

 private:
  Turn& turn_;
  Trial& trial_;
};

}  // namespace

const Driver worker_driver{open_source<WorkerSource>};

}  // namespace slowdiff
