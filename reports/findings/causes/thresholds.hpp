#pragma once

#include <cstddef>

// Thresholds that several findings share. Each file keeps its own beside their use.
namespace slowdiff {

// Shares of a change.
constexpr double negligible_share = 0.03;  // within the error of any split of time
constexpr double least_share = 0.1;        // a cause of less is not worth a line
constexpr double telling_share = 0.3;      // enough to ask what lies behind it
constexpr double majority = 0.5;           // what a message calls "most": no rival can be larger
constexpr double enough_share = 0.6;       // the rest could be the error of sampling
constexpr double dominant_share = 0.7;     // the rest is likely a side effect of this

// How many times as large a figure is on the slower side.
constexpr double least_factor = 1.05;  // beyond the jitter of a steady figure
constexpr double slight_factor = 1.1;  // beyond that of one that depends on scheduling
constexpr double clear_factor = 1.5;   // worth telling even with no time to its name
constexpr double sure_factor = 2;      // more than a busy machine does to a count or a CPU time

// Of a message before its share, which leaves the whole within 200 characters.
constexpr std::size_t longest_cause = 160;

constexpr double nearly_one = 0.9;  // once per call, less what the edges of a batch lose
// Standard errors of sampling. The second holds without a verdict, and over every function.
constexpr double likely_errors = 2.5, certain_errors = 5;

}  // namespace slowdiff
