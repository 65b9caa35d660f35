#pragma once

// What slowdiff, heap_watch.so and python/hook/sitecustomize.py agree on.
namespace slowdiff::heap_watch {

// Each process writes PID.log there, and keeps the number of its allocations in PID.count.
inline constexpr const char* folder_variable = "SLOWDIFF_HEAP";
// What is sampled: "bytes", "calls" or "nothing".
inline constexpr const char* mode_variable = "SLOWDIFF_HEAP_BY";
// On this signal, Python's faulthandler writes the thread's stack to the log.
inline constexpr int stack_signal = 44, log_descriptor = 987;

}  // namespace slowdiff::heap_watch
