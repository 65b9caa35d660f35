#include "reports/json/upgrade.hpp"

#include <algorithm>
#include <numeric>

namespace slowdiff {
namespace {

double average(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) /
         std::max(1.0, static_cast<double>(values.size()));
}

// Without the "load" reference, frequent preemption is the only sign of a busy machine. Wall time
// over CPU time then says how busy, within bounds, since threads lower it and sleeps raise it.
void add_load_reference(ProcessRun& process) {
  constexpr double busy_preemptions_per_cpu_second = 40, least_busy_load = 1.15, most_load = 2;
  if (process.references.empty() || process.references.contains("load")) return;
  const auto counter = [&](const char* name) {
    const auto found = process.counter_samples.find(name);
    return found == process.counter_samples.end() ? 0 : average(found->second);
  };
  const double cpu = average(process.cpu_samples);
  const double preemptions = counter("context_switches") - counter("voluntary_context_switches");
  const bool was_busy = cpu > 0 && preemptions > busy_preemptions_per_cpu_second * cpu;
  process.references["load"] =
      was_busy ? std::clamp(average(process.samples) / cpu, least_busy_load, most_load) : 1;
}

// Kernels were once totalled by name alone.
void add_work_rows(GpuActivity& gpu) {
  if (!gpu.work.empty()) return;
  for (const NamedTotal& kernel : gpu.kernels) {
    gpu.work.push_back({.name = kernel.name, .count = kernel.count, .seconds = kernel.seconds});
  }
}

// An imported case that had figures, but no time, was once skipped.
void take_up_untimed(Case& measured) {
  if (measured.status != Status::skipped || !measured.reason.starts_with("not a time")) return;
  measured.status = Status::ok;
  measured.reason.clear();
}

// Only notes once told these.
void read_notes(Case& measured) {
  measured.whole_trace |= std::ranges::any_of(measured.notes, [](const std::string& note) {
    return note.starts_with("the trace has no profiler steps");
  });
  std::erase_if(measured.notes, [&](const std::string& note) {
    if (!note.starts_with("Warning: this is the time of a whole process of ")) return false;
    measured.suspect = note;
    return true;
  });
}

}  // namespace

void upgrade(Report& report) {
  for (Case& measured : report.cases) {
    for (ProcessRun& process : measured.processes) add_load_reference(process);
    take_up_untimed(measured);
    read_notes(measured);
    if (measured.gpu) add_work_rows(*measured.gpu);
  }
}

}  // namespace slowdiff
