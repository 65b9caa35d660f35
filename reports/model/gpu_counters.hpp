#pragma once

// Counters of a case that is one kernel under a profiler. Each is the median of its launches.
namespace slowdiff::gpu_counter {

inline constexpr const char* launches = "profiled_launches";  // how many there were
inline constexpr const char* cycles = "elapsed_cycles";
inline constexpr const char* multiprocessors = "multiprocessors";
inline constexpr const char* blocks = "blocks";
inline constexpr const char* instructions = "warp_instructions";
inline constexpr const char* bank_conflicts = "bank_conflicts";
inline constexpr const char* excess_sectors = "excess_sectors";  // of global memory
inline constexpr const char* sectors = "global_sectors";
inline constexpr const char* requests = "global_requests";
inline constexpr const char* local_requests = "local_requests";
inline constexpr const char* threads_per_warp = "threads_per_warp";
inline constexpr const char* fp64 = "fp64_percent";
inline constexpr const char* occupancy = "achieved_occupancy_percent";
inline constexpr const char* l1_hits = "l1_hit_percent";
inline constexpr const char* l2_hits = "l2_hit_percent";
// Of the busiest unit's peak.
inline constexpr const char* compute_busy = "compute_throughput_percent";
inline constexpr const char* memory_busy = "memory_throughput_percent";

}  // namespace slowdiff::gpu_counter
