#pragma once

#include <array>
#include <string_view>

namespace slowdiff {

// What a batch of calls took: totals on the wire, per call once the runner has it.
struct Sample {
  double wall = 0;
  double cpu = 0;        // of the whole process tree
  double own_cpu = 0;    // of the thread that made the calls, or of a command's main thread
  double run_queue = 0;  // that thread's wait for a CPU
  double user = 0, system = 0;
  double page_faults = 0, major_page_faults = 0;
  double context_switches = 0, voluntary_context_switches = 0;
  double launch = 0;  // until `run` returned; 0 without a GPU
  double gpu = 0;     // by events; 0 without a GPU
  // The compute reference, timed beside this sample on its CPU; 0 if the worker cannot.
  double reference = 0;
  double step = 0;  // of a program that is measured by its steps: the index of this sample's first
};

struct SampleField {
  std::string_view name;
  double Sample::* member;
};

// A "sample" reply gives NAME VALUE for each of these that the worker measured, in any order.
inline constexpr auto sample_fields = std::to_array<SampleField>({
    {"wall", &Sample::wall},
    {"cpu", &Sample::cpu},
    {"own_cpu", &Sample::own_cpu},
    {"run_queue", &Sample::run_queue},
    {"user", &Sample::user},
    {"system", &Sample::system},
    {"page_faults", &Sample::page_faults},
    {"major_page_faults", &Sample::major_page_faults},
    {"context_switches", &Sample::context_switches},
    {"voluntary_context_switches", &Sample::voluntary_context_switches},
    {"launch", &Sample::launch},
    {"gpu", &Sample::gpu},
    {"reference", &Sample::reference},
    {"step", &Sample::step},
});

inline void add_scaled(Sample& total, const Sample& part, double factor) {
  for (const auto& [name, member] : sample_fields) total.*member += factor * part.*member;
}

}  // namespace slowdiff
