#pragma once

#include <string>
#include <vector>

#include "reports/model/report.hpp"
#include "support/units.hpp"

namespace slowdiff {

// What is compared and gated: a row of the table in metric.cpp, or a workload's own counter.
struct Metric {
  enum class Kind {
    wall,
    cpu,
    gpu,
    kernel,
    launch,
    memory,
    gpu_memory,
    setup,
    first_call,
    instructions,
    allocations,
    syscalls,
    page_faults,
    switches,
    device_code,
    other
  };
  struct Traits {
    Kind kind = Kind::other;
    Unit unit = Unit::none;
    const char* words = nullptr;                        // where the name is not plain enough
    std::vector<double> ProcessRun::* times = nullptr;  // the samples of a clock of ours
    const char *grown = nullptr, *shrunk = nullptr;     // where "slower" would be the wrong word
  };

  Metric(std::string metric_name);
  Metric(const char* metric_name = "wall") : Metric(std::string(metric_name)) {}

  bool is(Kind kind) const { return traits.kind == kind; }
  bool is_clock() const { return traits.times != nullptr; }
  bool is_gpus_clock() const { return is(Kind::gpu) || is(Kind::kernel); }
  bool is_memory() const { return is(Kind::memory) || is(Kind::gpu_memory); }
  bool is_once_a_process() const { return is(Kind::setup) || is(Kind::first_call); }
  // Those that slowdiff counts in processes of their own.
  bool is_count() const { return is(Kind::instructions) || is(Kind::allocations); }
  // Times and rates drift with the machine; counts and sizes do not.
  bool depends_on_speed() const;
  // "wall time", "items_per_second (higher is better)"
  std::string description() const;
  std::string words() const { return traits.words != nullptr ? traits.words : name; }
  // In its unit: "6.13 ms", "100 MiB", "1.20 M".
  std::string format(double value) const { return format_quantity({value, traits.unit}); }
  // "slower", "more memory"
  const char* worse() const { return traits.grown != nullptr ? traits.grown : "slower"; }
  const char* better() const { return traits.shrunk != nullptr ? traits.shrunk : "faster"; }

  // How many times as bad a ratio of head to base is. With no direction, either way may be bad.
  double worsening(double ratio) const;

  std::string name;
  Traits traits;
  bool lower_is_better = true;
  // Only a known unit or --better gives one. A name does not: "alloc_rate" is no gain.
  bool has_direction = true;
};

// Those of a kernel's machine code. The first is gated by default.
std::vector<Metric> device_code_metrics();

// Those that are not counters: "wall", "cpu" and so on.
std::vector<std::string> named_metrics();

}  // namespace slowdiff
