#include "reports/model/metric.hpp"

#include <algorithm>

#include "reports/model/reported_units.hpp"

namespace slowdiff {
namespace {

using enum Metric::Kind;

// "*" stands for any start of a counter's name. The last row that fits applies.
constexpr std::pair<std::string_view, Metric::Traits> table[] = {
    {"wall", {wall, Unit::seconds, "wall time", &ProcessRun::samples}},
    {"cpu", {cpu, Unit::seconds, "CPU time", &ProcessRun::cpu_samples}},
    {"gpu", {gpu, Unit::seconds, "GPU time", &ProcessRun::gpu_samples}},
    {"kernel", {kernel, Unit::seconds, "kernel time", &ProcessRun::kernel_samples}},
    {"launch", {launch, Unit::seconds, "launch time", &ProcessRun::launch_samples}},
    {"memory", {memory, Unit::bytes, "peak memory", nullptr, "more memory", "less memory"}},
    {"gpu_memory",
     {gpu_memory, Unit::bytes, "peak GPU memory", nullptr, "more memory", "less memory"}},
    {"setup", {setup, Unit::seconds, "set-up"}},
    {"first_call", {first_call, Unit::seconds, "first call"}},
    {"instructions", {instructions, Unit::none, "instructions"}},
    {"allocations", {allocations, Unit::none, "allocations"}},
    {"syscalls", {syscalls}},
    {"*page_faults", {page_faults}},
    {"*context_switches", {switches}},
    {"*_seconds", {other, Unit::seconds}},
    {"*_bytes", {other, Unit::bytes}},
    {"local_bytes",
     {device_code, Unit::bytes, "local memory", nullptr, "more local memory", "less local memory"}},
    {"registers",
     {device_code, Unit::none, "registers", nullptr, "more registers", "fewer registers"}},
    {"shared_bytes",
     {device_code, Unit::bytes, "shared memory", nullptr, "more shared memory",
      "less shared memory"}},
    {"code_bytes", {device_code, Unit::bytes, "code size", nullptr, "more code", "less code"}},
    {"occupancy",
     {device_code, Unit::fraction, "occupancy", nullptr, "lower occupancy", "higher occupancy"}},
    {"B/op", {other, Unit::bytes}},
    {"file-size", {other, Unit::bytes}},
    {"build-time", {other, Unit::seconds}}};

// Measures that the tools which we import define.
constexpr std::string_view known_gains[] = {"ops", "throughput", "bytes_per_second"};
constexpr std::string_view known_costs[] = {"B/op",
                                            "allocs/op",
                                            "file-size",
                                            "build-time",
                                            "latency",
                                            "cycles",
                                            "INSTRUCTIONS",
                                            "CYCLES",
                                            "allocs_per_iter",
                                            "max_bytes_used",
                                            "total_allocated_bytes",
                                            "net_heap_growth"};

}  // namespace

Metric::Metric(std::string metric_name) : name(std::move(metric_name)) {
  for (const auto& [pattern, row] : table) {
    if (pattern[0] == '*' ? name.ends_with(pattern.substr(1)) : name == pattern) traits = row;
  }
  lower_is_better = name != "occupancy";
  if (!is(other)) return;
  lower_is_better = std::ranges::count(known_gains, name) == 0 && !operations_per_second(name) &&
                    !bytes_per_second(name);
  const bool is_time =
      (name.ends_with("_seconds") && !name.ends_with("per_seconds")) || seconds_per_operation(name);
  has_direction = !lower_is_better || is_time || std::ranges::count(known_costs, name) > 0;
}

bool Metric::depends_on_speed() const {
  if (is(device_code)) return false;
  return is_clock() || is_once_a_process() || name.ends_with("seconds") || !lower_is_better ||
         !has_direction;
}

std::string Metric::description() const {
  if (is_clock() || is_once_a_process()) return traits.words;
  if (!has_direction) return name;
  return words() + (lower_is_better ? " (lower is better)" : " (higher is better)");
}

double Metric::worsening(double ratio) const {
  if (!has_direction) return std::max(ratio, 1 / ratio);
  return lower_is_better ? ratio : 1 / ratio;
}

std::vector<Metric> device_code_metrics() {
  std::vector<Metric> metrics;
  for (const auto& [pattern, row] : table) {
    if (row.kind == device_code) metrics.emplace_back(std::string(pattern));
  }
  return metrics;
}

std::vector<std::string> named_metrics() {
  std::vector<std::string> names;
  for (const auto& [pattern, row] : table) {
    if (row.words != nullptr && row.kind != device_code) names.emplace_back(pattern);
  }
  return names;
}

}  // namespace slowdiff
