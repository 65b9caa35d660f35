#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reports/model/diff.hpp"
#include "reports/stats/paired.hpp"

namespace slowdiff {

// How one side ran, per call.
struct SideEvidence {
  std::vector<double> after_itself, after_other;  // its times, by which side had run just before
  std::vector<double> cpu_seconds;
  double hand_overs = 0;  // how often it gave up the CPU by itself, as for another thread
};

// One long process of each side, with points at the same calls.
struct LongPair {
  std::array<Course, 2> sides;
  double calls = 1;         // that each has made
  bool takes_turns = true;  // so that both met the same noise
  const char* unit = "call";
  std::array<std::vector<double>, 2> resident;  // bytes at each point; empty if that is unknown
  std::array<double, 2> peaks{};
};

// What has been measured of one case, whatever its driver. Side 0 is the base.
struct PairedEvidence {
  std::vector<Pair> pairs;  // by the stopwatch
  // The same, less the time that other programs took. That is known only for the calling thread,
  // so these count only if both sides do all their work on it.
  std::vector<Pair> undisturbed_pairs;
  std::optional<Pair> first_runs;  // of two commands; cold, so they can only bear the pairs out
  std::map<std::string, std::vector<Pair>> other_pairs;  // by metric
  bool works_on_one_thread = false;
  std::array<SideEvidence, 2> sides;
  std::vector<double> loads;  // of the machine, between turns, if a safeguard needs them
  std::vector<LongPair> long_pairs;
  std::uint64_t samples_per_side = 0;
  double spent_seconds = 0;
  // Its processes served other cases too, and its budget went mostly on a share of their start-up.
  bool shares_start_up = false;

  const std::vector<Pair>& best_pairs() const {
    return works_on_one_thread ? undisturbed_pairs : pairs;
  }
  double seconds_per_pair() const { return spent_seconds / static_cast<double>(pairs.size()); }
};

}  // namespace slowdiff
