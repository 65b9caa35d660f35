#include <fmt/core.h>

#include <algorithm>

#include "app/drivers/drivers.hpp"
#include "app/drivers/worker_round.hpp"
#include "app/engine/stopping_rule.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"

namespace slowdiff {
namespace {

constexpr int most_failed_traces = 5;

void note_clocks(const KernelTimes& times, TrialSide& side) {
  if (!times.samples.empty() && !times.are_clocks_known) {
    side.clock_notes["unknown"] =
        "NVML did not give the GPU's clock, so no throttled sample was dropped";
  }
  if (const auto& clock = times.throttled_throughout) {
    side.clock_notes["kept"] = fmt::format(
        "the GPU was throttled in all samples of a process, so they were kept: it ran at {:.0f} "
        "MHz, and its default is {:.0f} MHz",
        clock->megahertz, clock->default_megahertz);
  }
  if (times.throttled_count == 0) return;
  const double count = side.measured.counters["throttled_samples"] +=
      static_cast<double>(times.throttled_count);
  side.clock_notes["dropped"] = fmt::format(
      "the GPU was throttled in some samples of kernel time, so {:.0f} were dropped", count);
}

bool has_kernel_time(const KernelTimes& times) {
  return !times.samples.empty() && median(times.samples) > 0;
}

CaseEnded ending_for(const KernelTimes& times) {
  return {times.is_lost ? Status::failed : Status::skipped,
          "it has no kernel time: " +
              (times.failure.empty() ? "most of its calls run nothing on the GPU" : times.failure)};
}

// Wall time, and the check of the result, come from processes with no tracer: one in each round of
// a lone side, and one in all for each side of a pair.
class KernelSource final : public Source {
 public:
  explicit KernelSource(Turn& turn) : turn_(turn), trial_(*turn.batch.front()) {}

  void measure_round() override {
    std::uint64_t calls = UINT64_MAX;
    for (std::size_t side = 0; side < trial_.sides.size(); ++side) {
      const std::vector<ProcessRun>& processes = trial_.sides[side].measured.processes;
      if (processes.empty() || trial_.is_alone()) sample_untraced(side);
      calls = std::min(calls, processes.back().calls_per_sample.value_or(1));
    }
    if (!trial_.is_alone()) return add_pair(calls);
    if (trial_.failed_traces < most_failed_traces) turn_.without_charge([&] { add_beside(calls); });
    trial_.add_round({}, turn_.metric);
  }

 private:
  void sample_untraced(std::size_t side) {
    const auto worker = turn_.testbed.launch(std::array{&turn_.enter(trial_, side)});
    sample_in_one_stretch(turn_, trial_, side, *worker);
    if (suite_of(trial_.plan()) == nullptr) return;
    worker->dismiss();
    worker->await_exit();
  }

  KernelTimes trace(std::size_t side, std::uint64_t calls) {
    KernelTimes times =
        turn_.testbed.time_kernels(turn_.enter(trial_, side), calls, trial_.rule->round_seconds());
    note_clocks(times, trial_.sides[side]);
    return times;
  }

  // A case with no work for the GPU keeps its other metrics.
  void add_beside(std::uint64_t calls) {
    const KernelTimes times = trace(0, calls);
    Case& measured = trial_.sides[0].measured;
    measured.processes.back().kernel_samples = times.samples;
    trial_.pending_ending.reset();
    if (times.samples.empty() && !times.may_pass) trial_.failed_traces = most_failed_traces;
    measured.unavailable.erase("kernel");
    if (!samples_of(measured, "kernel").empty()) return;
    measured.unavailable["kernel"] = times.failure;
    if (!times.is_lost) return;
    if (times.may_pass) {
      trial_.pending_ending = ending_for(times);
    } else {
      trial_.end(0, ending_for(times));
    }
  }

  void add_pair(std::uint64_t calls) {
    std::vector<KernelTimes> times(trial_.sides.size());
    const std::vector<std::size_t> order = turn_.order();
    for (const std::size_t side : order) times[side] = trace(side, calls);
    if (!std::ranges::all_of(times, has_kernel_time)) {
      const bool is_last_try = ++trial_.failed_traces == most_failed_traces;
      for (std::size_t side = 0; side < times.size(); ++side) {
        if (has_kernel_time(times[side]) || (times[side].may_pass && !is_last_try)) continue;
        trial_.end(side, ending_for(times[side]));
      }
      return trial_.note_untimed_run(order.back());
    }
    trial_.failed_traces = 0;
    std::vector<ProcessRun> runs(times.size());
    for (const std::size_t side : order) {
      runs[side] = {.calls_per_sample = calls, .kernel_samples = times[side].samples};
      trial_.sides[side].measured.processes.push_back(runs[side]);
      trial_.note_samples(side, std::array{Sample{.wall = median(times[side].samples)}});
    }
    trial_.add_round(runs, turn_.metric);
  }

  Turn& turn_;
  Trial& trial_;
};

}  // namespace

const Driver kernel_driver{open_source<KernelSource>};

}  // namespace slowdiff
