#pragma once

#include <cstdint>
#include <string>
#include <vector>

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

  std::uint64_t dropped_count = 0;  // records that the tracer lost
  std::uint64_t invalid_count = 0;  // events with impossible times, left out of the totals
  // Why the totals may be too low; empty for a complete trace.
  std::vector<std::string> incomplete;
};

}  // namespace slowdiff
