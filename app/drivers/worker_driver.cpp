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
  explicit WorkerSource(Turn& turn) : turn_(turn), lineup_(turn, turn.batch) {}

  // Workers import side by side, but the rest of a set-up may need a file or a port to itself, and
  // a first call is timed.
  void measure_round() override {
    const double start = turn_.testbed.now();
    std::vector<std::unique_ptr<Worker>> workers(lineup_.size());
    const auto launched = [&](std::size_t place) -> Worker& {
      const CasePlan& plan = lineup_.enter(place);
      if (!workers[place]) workers[place] = turn_.testbed.launch(std::array{&plan});
      return *workers[place];
    };
    const std::vector<std::size_t> order = lineup_.starting_order();
    if (order.size() > 1 && std::ranges::all_of(lineup_.first().sides, imports_ahead)) {
      for (const std::size_t place : order) launched(place).begin_imports();
      for (const std::size_t place : order) launched(place).await_ready();
    }
    WorkerRound round(turn_, turn_.batch);
    for (const std::size_t place : order) round.start(place, launched(place));
    round.sample(least_sampling_per_start * (turn_.testbed.now() - start));
  }

  void look_further(Trial& trial, const CaseDiff& verdict) override {
    const std::array alone{&trial};
    turn_.attempt(alone, [&] { run_workers_on(turn_, trial, verdict); });
    turn_.charge(alone);
  }

 private:
  Turn& turn_;
  Lineup lineup_;
};

}  // namespace

const Driver worker_driver{.open = open_source<WorkerSource>, .can_share_a_base = true};

}  // namespace slowdiff
