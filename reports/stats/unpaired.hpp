#pragma once

#include <vector>

namespace slowdiff {

// All on a log scale.

// A centre, and how far chance may have moved it.
struct Level {
  double centre = 0;
  double error = 0;
  double freedom = 1000;
};

// The trimmed mean with Yuen's standard error: from 7 units on, about a seventh at each end is set
// aside, so that an odd one out does not hide a change that all the others show. Needs two units.
Level trimmed_level(std::vector<double> units);
Level mean_level(std::vector<double> units);

// Half the width of Welch's interval for the difference, which misses with probability `error`.
double welch_radius(const Level& base, const Level& head, double error);

// A process's time, and that of a fixed reference measured beside it.
struct Observation {
  double time = 0;
  double reference = 0;
};

struct AdjustedLevels {
  Level base, head;            // as if every process had met the same machine
  double reference_shift = 0;  // head less base
  double sensitivity = 0;      // 1 for a workload that slows just as the reference does
};

// How strongly a workload follows the reference is learnt from how the two vary together within
// each run: one that sleeps is hardly adjusted. Where the runs say little about that, the
// head's error grows with the shift. The slowest third of each run is set aside. Needs three
// observations a side. A slope above `likely_slope` needs firm evidence.
AdjustedLevels adjust_for_reference(const std::vector<Observation>& base,
                                    const std::vector<Observation>& head, double likely_slope);

}  // namespace slowdiff
