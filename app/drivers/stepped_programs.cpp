#include "app/drivers/stepped_programs.hpp"

#include <algorithm>
#include <cmath>

#include "reports/stats/descriptive.hpp"

namespace slowdiff {
namespace {

// The end of a step is heard of some tens of microseconds late, and later on a busy machine.
constexpr double shortest_step_sample_seconds = 0.005;
constexpr double shortest_slice_seconds = 0.02;
constexpr std::uint64_t usual_warm_up_steps = 2, most_step_samples = 20'000;
constexpr double ample_seconds = 3600;

void cut_to_shortest(SteppedPrograms::Slice& slice) {
  const std::size_t count = std::ranges::min(slice, {}, &std::vector<Sample>::size).size();
  for (std::vector<Sample>& samples : slice) samples.resize(count);
  if (count == 0) slice.clear();
}

}  // namespace

SteppedPrograms::SteppedPrograms(Turn& turn, Trial& trial)
    : turn_(turn), trial_(trial), workers_(trial.sides.size()) {}

Worker& SteppedPrograms::launch(std::size_t side) {
  workers_[side] = turn_.testbed.launch(std::array{&turn_.enter(trial_, side)});
  workers_[side]->begin_imports();
  return *workers_[side];
}

void SteppedPrograms::start(std::size_t side) {
  const CasePlan& plan = turn_.enter(trial_, side);
  Worker& worker = *workers_[side];
  worker.start();
  Case& measured = trial_.sides[side].measured;
  if (measured.processes.empty()) {
    measured.environment.merge(turn_.testbed.libraries_of(plan, worker));
    trial_.sides[side].python = turn_.testbed.python_of(plan, worker);
  }
}

void SteppedPrograms::choose_batch(const std::vector<Sample>& samples) {
  if (samples.empty()) return;
  std::vector<double> times;
  times.reserve(samples.size());
  for (const Sample& sample : samples) times.push_back(sample.wall);
  step_seconds_ = std::max({step_seconds_, mean(times), 1e-7});
  if (trial_.rounds > 0) return;
  trial_.steps_per_sample =
      static_cast<std::uint64_t>(std::ceil(shortest_step_sample_seconds / step_seconds_));
}

void SteppedPrograms::run_in_turns(const std::function<bool(const Slice&)>& wants_more) {
  const std::vector<std::size_t> order = turn_.starting_order(trial_);
  for (const std::size_t side : order) launch(side);
  for (const std::size_t side : order) start(side);
  for (const std::size_t side : order) {
    const Warmup& rule = turn_.enter(trial_, side).warmup;
    const std::uint64_t count =
        rule.seconds ? most_step_samples : rule.calls.value_or(usual_warm_up_steps);
    choose_batch(workers_[side]->sample(1, count, rule.seconds.value_or(ample_seconds)));
  }
  if (step_seconds_ == 0) return;
  const double sample_seconds = step_seconds_ * static_cast<double>(trial_.steps_per_sample);
  for (Slice slice(workers_.size());;) {
    // A held program loses a step, and it must not always be the one that is slow now and then.
    const auto count = 2 + turn_.testbed.random_below(3) +
                       static_cast<std::uint64_t>(shortest_slice_seconds / sample_seconds);
    for (const std::size_t side : turn_.order()) {
      turn_.enter(trial_, side);
      slice[side] = workers_[side]->sample(trial_.steps_per_sample, count, ample_seconds);
    }
    if (slice[0].size() != slice[1].size()) note_unequal_lengths(slice[0].size() > slice[1].size());
    cut_to_shortest(slice);
    if (slice.empty() || !wants_more(slice)) break;
  }
  for (const std::size_t side : order) {
    turn_.enter(trial_, side);
    workers_[side]->finish();
  }
}

SteppedPrograms::Slice SteppedPrograms::run_one_at_a_time(double seconds) {
  Slice slice(workers_.size());
  // A report keeps a lone side's samples.
  std::uint64_t count = trial_.is_alone() ? most_step_samples : 50 * most_step_samples;
  const std::uint64_t batch = trial_.steps_per_sample;
  const Warmup& rule = trial_.plan().warmup;
  for (const std::size_t side : turn_.starting_order(trial_)) {
    Worker& worker = launch(side);
    start(side);
    if (rule.calls || rule.seconds) {
      worker.sample(1, rule.calls.value_or(most_step_samples),
                    rule.seconds.value_or(ample_seconds));
    }
    // The first side finds out how many steps fit, and a far slower second one is cut short.
    const bool is_first = std::ranges::all_of(slice, &std::vector<Sample>::empty);
    for (const double end = turn_.testbed.now() + (is_first ? seconds : 4 * seconds);;) {
      const std::uint64_t wanted =
          std::min<std::uint64_t>(count - slice[side].size(), most_step_samples);
      const std::vector<Sample> more = worker.sample(batch, wanted, end - turn_.testbed.now());
      slice[side].insert(slice[side].end(), more.begin(), more.end());
      if (more.size() < wanted || slice[side].size() == count) break;
    }
    worker.finish();
    count = slice[side].size();
    if (count == 0) return {};
  }
  cut_to_shortest(slice);
  for (std::vector<Sample>& samples : slice) {
    if (rule.calls || rule.seconds || samples.size() <= 3 * usual_warm_up_steps) break;
    samples.erase(samples.begin(), samples.begin() + usual_warm_up_steps);
  }
  return slice;
}

void SteppedPrograms::note_unequal_lengths(bool head_is_shorter) {
  const std::size_t side = head_is_shorter ? 1 : 0;
  const double steps = workers_[side]->facts().steps;
  // A few steps at the end may go untimed.
  if (workers_[1 - side]->facts().steps <= steps + 1) return;
  trial_.notes.insert(std::string("the ") + (head_is_shorter ? "head" : "base") +
                      " ended after fewer steps than the other side, and only those are compared");
}

double SteppedPrograms::start_up_seconds() const {
  double longest = 0;
  for (const auto& worker : workers_)
    longest = std::max(longest, worker->facts().setup_seconds.value_or(0));
  return longest;
}

Sampled SteppedPrograms::sampled(std::vector<Sample> samples) const {
  return {.warmup_calls = static_cast<std::uint64_t>(std::max(samples.front().step - 1, 0.0)),
          .settled = true,
          .calls_per_sample = trial_.steps_per_sample,
          .samples = std::move(samples)};
}

}  // namespace slowdiff
