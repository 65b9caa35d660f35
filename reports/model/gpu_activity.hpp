#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace slowdiff {

struct NamedTotal {
  std::string name;
  std::uint64_t count = 0;
  double seconds = 0;
  std::uint64_t bytes = 0;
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
  std::uint64_t calls = 0;
  std::uint64_t kernel_count = 0;
  double kernel_seconds = 0;
  std::uint64_t copy_count = 0;
  std::uint64_t copy_bytes = 0;
  double copy_seconds = 0;
  // False for a trace of host ranges alone, whose device totals are absent, not zero.
  bool has_device_events = false;
  // Longest first.
  std::vector<NamedTotal> kernels, copies, syncs, ranges;
  std::vector<TimelineSpan> timeline;  // a bounded excerpt
  // Why the totals may be too low; empty for a complete trace.
  std::vector<std::string> incomplete;
};

}  // namespace slowdiff
