#include "app/drivers/suite_batches.hpp"

#include <algorithm>
#include <map>

#include "app/engine/stopping_rule.hpp"
#include "reports/stats/metric.hpp"

namespace slowdiff {
namespace {

// With more, the two sides of a pair would be measured needlessly far apart.
constexpr double work_per_start = 2;
constexpr std::size_t most_per_command_line = 100;

Effort effort_of(const Trial& trial) {
  if (!trial.is_alone()) {
    return trial.effort.value_or(Effort{suite_of(trial.plan())->traits().shortest_sample_seconds});
  }
  constexpr int samples = 4;
  const double seconds = trial.rule->round_seconds();  // half of which goes on finding a count
  const auto known = estimate(trial.sides[0].measured, "wall");
  return {seconds / (2 * samples), known && known->median <= seconds ? samples : samples / 2,
          known ? known->median : 0};
}

double seconds_in_process(const Trial& trial) {
  if (trial.is_alone()) return trial.rule->round_seconds();
  const Effort effort = effort_of(trial);
  return (1 + effort.samples) * sample_length(effort);
}

std::vector<std::vector<Trial*>> batches_of(Batch waiting, bool may_share) {
  struct Filling {
    std::optional<std::size_t> batch;
    double seconds = 0;
    std::map<Argv, std::size_t> by_selector;
  };
  std::map<std::pair<const Suite*, const Suite*>, Filling> by_suites;
  std::vector<std::vector<Trial*>> batches;
  for (Trial* trial : waiting) {
    const auto& benchmark = std::get<BenchmarkWorkload>(trial->sides[0].plan->workload);
    const Suite& suite = *benchmark.suite;
    const bool runs_alone = !may_share || trial->needs_own_process || trial->has_restarted ||
                            suite.is_counted(benchmark.selector);
    Filling& filling = by_suites[{&suite, suite_of(trial->plan())}];
    const bool has_room =
        filling.batch && (suite.traits().driven == SuiteTraits::Driven::as_worker ||
                          (filling.seconds < work_per_start * suite.start_seconds() &&
                           batches[*filling.batch].size() < most_per_command_line));
    const std::size_t chosen = has_room && !runs_alone ? *filling.batch : batches.size();
    const auto [place, is_new] = filling.by_selector.emplace(benchmark.selector, chosen);
    if (is_new && chosen == batches.size()) {
      batches.emplace_back();
      if (!runs_alone) filling.batch = chosen, filling.seconds = 0;
    }
    if (place->second == filling.batch) filling.seconds += seconds_in_process(*trial);
    batches[place->second].push_back(trial);
  }
  return batches;
}

}  // namespace

Effort effort_of(Batch batch) {
  Effort all = effort_of(*batch.front());
  for (const Trial* trial : batch) {
    const Effort own = effort_of(*trial);
    all = {std::max(all.sample_seconds, own.sample_seconds), std::min(all.samples, own.samples),
           std::max(all.iteration_seconds, own.iteration_seconds)};
  }
  return all;
}

double sample_length(const Effort& effort) {
  return std::max(effort.sample_seconds, effort.iteration_seconds);
}

std::vector<std::vector<Trial*>> suite_batches(Batch waiting) {
  return batches_of(waiting, true);
}

std::vector<std::vector<Trial*>> smallest_batches(Batch waiting) {
  return batches_of(waiting, false);
}

}  // namespace slowdiff
