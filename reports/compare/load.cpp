#include "reports/compare/load.hpp"

#include <algorithm>
#include <cmath>

#include "reports/compare/policy.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"

namespace slowdiff {
namespace {

constexpr double idle_crowding = 0.05;  // starting the reference's threads takes this much
// One rival on the CPU preempts 250 times in each second of work, and an idle machine a few times.
constexpr double often_per_cpu_second = 40;
constexpr double waking_seconds = 1e-5;  // an idle CPU of a virtual machine, at worst

double mean_sample(const Case& measured, const Metric& metric) {
  const std::vector<double> samples = samples_of(measured, metric);
  return samples.empty() ? 0 : mean(samples);
}

// Processes that were hardly disturbed store no preempted times.
double mean_preempted(const Case& measured) {
  double total = 0;
  for (const ProcessRun& process : measured.processes) {
    const std::vector<double> samples = samples_of(process, preempted_counter);
    if (!samples.empty()) total += mean(samples) / static_cast<double>(measured.processes.size());
  }
  return total;
}

double crowding_of(const Case& measured) {
  std::vector<double> logs;
  for (const ProcessRun& process : measured.processes) {
    const auto load = process.references.find("load");
    if (load != process.references.end()) logs.push_back(std::log(std::max(load->second, 1.0)));
  }
  return logs.empty() ? 0 : std::max(0.0, mean(logs) - idle_crowding);
}

}  // namespace

double hand_overs(const Case& measured) {
  return mean_sample(measured, "voluntary_context_switches");
}

Load::Load(const Case& measured) : crowding_(crowding_of(measured)) {
  const double wall = mean_sample(measured, "wall"), cpu = mean_sample(measured, "cpu");
  const double switches = mean_sample(measured, "context_switches");
  const double queued = mean_sample(measured, "run_queue_seconds");
  const bool often_preempted = switches - hand_overs(measured) > often_per_cpu_second * cpu;

  const bool was_left_alone = crowding_ == 0 || (!often_preempted && queued <= 0.02 * wall);
  // The CPU time of other threads is taken off the main thread's wait, so none was where all of a
  // long wait remains.
  const bool worked_alone = queued >= 0.1 * cpu && queued - mean_preempted(measured) <= 0.1 * cpu;
  accounted_ = was_left_alone || worked_alone;

  // Time is lost only at a switch, so work that mostly sleeps is hardly stretched.
  const double rivals = std::max(1.0, std::expm1(crowding_));
  const double most_lost = 2 * time_slice_seconds * rivals * switches;
  most_stretch_ = most_lost < wall ? std::log(wall / (wall - most_lost)) : HUGE_VAL;
  if (wall > 0) most_gain_ = std::log1p(waking_seconds * hand_overs(measured) / wall);
}

double Load::crowding_over(const Load& other) const {
  return std::max(0.0, crowding_ - other.crowding_);
}

double Load::most_cache_stretch_over(const Load& other) const {
  return std::min(most_stretch_, policy::cache_stretch_per_extra_crowding * crowding_over(other));
}

double Load::most_stretch_over(const Load& other, double beyond_cpu) const {
  const double extra = crowding_over(other);
  const bool is_busier = extra > idle_crowding;
  const double by_reference =
      policy::stretch_per_extra_crowding * extra + policy::stretch_per_crowding * crowding_;
  return std::min(most_stretch_, std::max(by_reference, is_busier ? beyond_cpu : 0));
}

}  // namespace slowdiff
