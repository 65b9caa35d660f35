#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reports/model/gpu_work.hpp"

namespace slowdiff {

struct NamedTotal {
  std::string name;
  std::uint64_t count = 0;
  double seconds = 0;
  std::uint64_t bytes = 0;  // of copies
  double self_seconds = 0;  // of ranges: the time outside the ranges nested in them
};

// A bar of the timeline that reports keep for drawing.
struct TimelineSpan {
  std::string track;     // "stream 7", "thread 4211"
  std::string category;  // "kernel", "copy", "memset", "sync", "api" or "range"
  std::string name;
  double start_seconds = 0;
  double seconds = 0;
};

// One run of a kernel that every rank of a group takes part in.
struct Collective {
  std::string name;  // with its group, where the trace tells that
  std::size_t step = 0;
  std::uint32_t launch_order = 0;
  double seconds = 0;
};

struct RankActivity;

// Totals of a traced pass or an imported trace.
struct GpuActivity {
  std::uint64_t calls = 0;  // or profiler steps
  double span_seconds = 0;  // the time that the totals cover

  // False for a trace of host ranges alone, whose device totals are absent, not zero.
  bool has_device_events = false;
  std::uint64_t kernel_count = 0;
  double kernel_seconds = 0;
  double kernel_union_seconds = 0;  // counts overlapping kernels once
  std::uint64_t copy_count = 0;
  std::uint64_t copy_bytes = 0;
  double copy_seconds = 0;
  std::uint64_t memset_count = 0;
  double memset_seconds = 0;
  double busy_seconds = 0;  // some kernel, copy or memset was running
  double idle_seconds = 0;  // the rest of the span

  std::uint64_t runtime_call_count = 0;
  std::uint64_t driver_call_count = 0;

  // Longest first. `syncs` are the API calls that wait for the GPU, and `apis` the others.
  std::vector<NamedTotal> kernels, copies, syncs, apis, ranges;
  // Idle time by the host range that the GPU waited for.
  std::vector<NamedTotal> idle;
  // The idle time that began during a synchronisation, by that call. It is part of `idle`.
  std::vector<NamedTotal> stalls;
  std::vector<TimelineSpan> timeline;  // a bounded excerpt
  std::vector<WorkTotal> work;         // of the steps alone; longest first

  // Of a run that was read from one trace for each rank. The other totals are sums over these.
  std::vector<RankActivity> ranks;
  // What joining the ranks takes. They are not stored.
  std::optional<std::uint64_t> rank;
  std::vector<Collective> collectives;

  std::uint64_t dropped_count = 0;  // records that the tracer lost
  std::uint64_t invalid_count = 0;  // events with impossible times, left out of the totals
  // Why the totals may be too low; empty for a complete trace.
  std::vector<std::string> incomplete;
};

// Its own figures are per step.
struct RankActivity {
  std::uint64_t rank = 0;
  double step_seconds = 0;
  // A collective communicates for as long as it lasts on the rank that came last. On the others,
  // the rest of its time is waiting.
  double communication_seconds = 0, waiting_seconds = 0;
  double awaited_seconds = 0;  // how long the others waited for this rank, on average
  GpuActivity gpu;             // with short lists, and no timeline
};

// Time on the GPU by operator, longest first; empty if no work has one. `count` is its kernels,
// copies and memsets. For a trace without a GPU, they are the operators' own time and calls.
std::vector<NamedTotal> operator_totals(const GpuActivity& gpu);

}  // namespace slowdiff
