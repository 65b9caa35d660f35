#pragma once

#include <vector>

#include "reports/trace/trace.hpp"
#include "support/value.hpp"

namespace slowdiff {

// XLA's profiler, which JAX and TensorFlow use, gives its events no category. What one is follows
// from its arguments, and from the names of its process and thread.

// Refines a range by its `args`.
void read_xla_arguments(const Value& args, TraceEvent& range, Trace& trace);

// Once the whole trace is read: turns what ran on a device's streams into work, moves the device's
// view of the steps to `device_steps`, and drops the lines that only regroup the work.
void classify_xla_events(Trace& trace, std::vector<TraceEvent>& device_steps);

}  // namespace slowdiff
