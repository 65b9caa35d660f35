#pragma once

#include <cstddef>
#include <cstdint>

// What is a matter of choice in a paired comparison: its error rates, budgets and doubts.
namespace slowdiff::policy {

// The chance that any interval of a whole suite misses is at most the sum of these: 4%.
inline constexpr double typical_final_error = 0.016;
inline constexpr double typical_early_error = 0.012;
inline constexpr double mean_final_error = 0.006;
inline constexpr double mean_early_error = 0.006;
// Past the budget, each look at the final interval is another chance of a false alarm.
inline constexpr double error_share_past_budget = 0.2;

inline constexpr double budget_seconds = 10;
// A suite has many benchmarks, and a pair of one takes milliseconds.
inline constexpr double benchmark_budget_seconds = 5;

// A default budget is extended to this many pairs, within these times. In so many, a head that
// loses seven pairs in ten is found out nine times in ten. Threads that are 20% slower lose no more
// often than that beside a bursty neighbour.
inline constexpr double extended_pairs = 120;
inline constexpr double shortest_extension_seconds = 30, longest_extension_seconds = 600;

// For a case whose budget went on a shared start-up. Processes of Python differ by about 5%. The
// first of these shows a change of that size half of the time, and the second nearly always.
inline constexpr std::size_t enough_pairs = 32, ample_pairs = 64;

// With fewer pairs, an estimate can easily understate a real change by half.
inline constexpr std::size_t pairs_to_trust_an_estimate = 20;
// Among this many, slow runs that matter have come more than once.
inline constexpr std::size_t pairs_to_tell_a_stall = 200;
// No statistic sees a slow run that has not happened yet. In this many, one run in twenty has shown
// itself with a chance of 99%.
inline constexpr std::uint64_t samples_before_same = 90;

// Sides interfere if one is this much slower after the other than after itself. Cold processor
// caches and the scheduler's order cost less than either.
inline constexpr double least_interference_factor = 1.3, least_interference_seconds = 0.005;
// Of all couples of such runs, this share must be in order; noise may swap a few.
inline constexpr double least_interference_separation = 0.9;
inline constexpr double least_interference_z = 3.3;  // a chance of 1 in 2,000
// By then each side has followed itself often enough for a rank test.
inline constexpr std::size_t pairs_to_show_interference = 40;

// From this load on, a hand-over to another thread may wait for a CPU.
inline constexpr double least_busy_load = 1.15;
// The thread that gets the work waits, and so does the one that gets the result.
inline constexpr double slices_per_hand_over = 2;
// Past this many, their cost is the program's own design.
inline constexpr double most_forgiven_hand_overs = 3;

}  // namespace slowdiff::policy
