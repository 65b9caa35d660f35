#pragma once

#include <array>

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
};

// The order of a "sample" reply's words. python/worker.py follows it too.
inline constexpr std::array sample_fields{&Sample::wall,
                                          &Sample::cpu,
                                          &Sample::own_cpu,
                                          &Sample::run_queue,
                                          &Sample::user,
                                          &Sample::system,
                                          &Sample::page_faults,
                                          &Sample::major_page_faults,
                                          &Sample::context_switches,
                                          &Sample::voluntary_context_switches,
                                          &Sample::launch,
                                          &Sample::gpu,
                                          &Sample::reference};

inline void add_scaled(Sample& total, const Sample& part, double factor) {
  for (const auto field : sample_fields) total.*field += factor * part.*field;
}

}  // namespace slowdiff
