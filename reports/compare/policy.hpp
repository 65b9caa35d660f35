#pragma once

#include <cstddef>
#include <cstdint>

// What is a matter of choice in a verdict: its error rates, budgets, doubts and allowances.
namespace slowdiff::policy {

inline constexpr double threshold = 0.05;
// An inconclusive case fails the gate from this change on. Noise seldom moves an estimate so far.
inline constexpr double least_unresolved_change = 0.2;

// Loading one more library takes less than these.
inline constexpr double memory_threshold = 0.1, least_memory_bytes = 8 << 20;
// For set-up and the first call, which are only shown.
inline constexpr double one_off_threshold = 0.2, least_one_off_seconds = 0.005;
// The metrics besides the first share this chance of error, over a whole suite.
inline constexpr double other_metrics_error = 0.005;

// Stalls of the machine fall on either side. Even with a tail as heavy as Cauchy's, the three
// longest fall on one, and are twice any of the other's, once in 64 times.
inline constexpr std::size_t fewest_slow_runs = 3;
inline constexpr double least_slow_run_factor = 2;
// The other side may have a few stalls, if this side has so many more slow runs for each.
inline constexpr std::size_t most_stalls = 3, slow_runs_per_stall = 8;

// Pairs.

// The chance that any interval of a whole suite misses is at most the sum of these: 4%.
inline constexpr double typical_final_error = 0.016;
inline constexpr double typical_early_error = 0.012;
inline constexpr double mean_final_error = 0.006;
inline constexpr double mean_early_error = 0.006;
// Past the budget, each look at the final interval is another chance of a false alarm.
inline constexpr double error_share_past_budget = 0.2;

// A sign test needs seven pairs. Once slow ones have spent the budget, a change this large is also
// shown by a t interval of fewer, with this error at each look. Noise that has just two levels
// mimics it in a quarter of the pairs at most, so there must be enough to make that as unlikely.
inline constexpr double least_large_change = 0.1, large_change_error = 0.008;
inline constexpr double least_pair_deviation = 0.015;  // a few pairs can agree better by chance
inline constexpr std::size_t most_pairs_for_large_change = 12;

inline constexpr double budget_seconds = 10;
inline constexpr double slow_command_seconds = 1;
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

// Longer samples contradict a verdict if this many pairs of them all do. Noise alone does that once
// in 32 times, which only costs more measuring. Fewer suffice where they differ widely.
inline constexpr std::size_t pairs_to_disagree = 6, pairs_to_disagree_widely = 3;
inline constexpr double wide_disagreement_factor = 2;

// The same objects, linked 32 bytes apart, have made a small loop 6.3% slower.
inline constexpr double layout_reach = 1.07;

// Sizes hardly differ between processes, so these many pairs can show a change.
inline constexpr std::size_t fewest_other_pairs = 3;
inline constexpr double least_size_deviation = 0.002;
// Where no time is gated, pairs go on for this long, to show it.
inline constexpr double ungated_seconds = 2;

// Commands take turns within a run once so many whole pairs scatter more than turns would.
inline constexpr std::size_t whole_pairs_before_turns = 6, pairs_per_whole_pair = 8;
inline constexpr double deviation_in_turns = 0.005;
inline constexpr double shortest_run_in_turns_seconds = 0.05;  // some ten time slices
inline constexpr double most_waits_in_turns = 8;               // starting and ending take a few
inline constexpr double most_stretch_in_turns = 1.3;           // shared caches cost xz 15%
inline constexpr double error_of_whole_runs = 0.04;            // which six pairs can reach

// A long pair aims at this many calls, within these shares of the budget. Training that slows
// part-way through has mostly done so by then.
inline constexpr double long_pair_calls = 300;
inline constexpr double least_long_pair_share = 0.4, most_long_pair_share = 2;
inline constexpr double longest_run_of_steps_seconds = 60;  // of one side
// In standard errors. It is low, since another pair has to confirm what one has shown.
inline constexpr double least_paired_onset_z = 3;
// A process can change its speed by itself, as when its heap moves, but seldom by a large amount.
inline constexpr double large_late_slowdown = 1.25;
// Where the sides do not take turns: a shared machine's own speed moves by up to half within a run.
inline constexpr double large_unpaired_late_slowdown = 1.75;
inline constexpr std::size_t long_pairs_for_large = 2, long_pairs_for_small = 4;

// A leak counts if it would pass least_memory_bytes within either of these.
inline constexpr double leak_calls = 1000, leak_seconds = 60;
inline constexpr double least_steady_share =
    0.4;  // of the mean growth, in each fifth of a long pair
inline constexpr double least_seen_leak_bytes = 128 << 10;  // a heap grows by so much at a time
inline constexpr double large_memory_thresholds = 2.5;  // of a late peak that two pairs can confirm

// Stored runs.

inline constexpr double stored_budget_seconds = 3;
inline constexpr double stored_error = 0.045;  // of a whole suite

// What is assumed where the data cannot tell: standard deviations, on a log scale.
inline constexpr double least_imported_drift = 0.005, most_imported_drift = 0.035;
inline constexpr double summary_doubt = 0.0075, lone_sample_doubt = 0.07;

// Samples in one process are correlated, so thousands say little more than tens.
inline constexpr std::size_t most_units_of_one_process = 30, stretches_of_one_process = 10;
// Slow samples rarer than this are taken for stalls of the machine, as they are in pairs.
inline constexpr double stall_share = 0.02;

// The compute reference shows only part of what slows a workload, and the more a workload follows
// it, the more it misses. So the interval also reaches a share of its shift, in that direction.
struct Allowance {
  double fixed, per_sensitivity;
  constexpr double at(double sensitivity) const { return fixed + per_sensitivity * sensitivity; }
};
inline constexpr Allowance own_drift{0.015, 0.05};
inline constexpr Allowance unseen_compute_share{0.25, 0.25};

// Crowding is the log of the load reference. Work that sleeps and wakes suffers more than that
// reference, which only computes, and two runs under one load still differ.
inline constexpr double stretch_per_extra_crowding = 1.6, stretch_per_crowding = 0.2;
// Memory-bound work pays 9% for emptied caches at twice the load.
inline constexpr double cache_stretch_per_extra_crowding = 0.12;

}  // namespace slowdiff::policy
