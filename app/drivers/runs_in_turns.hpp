#pragma once

#include "app/engine/turn.hpp"
#include "reports/model/diff.hpp"

// Two commands that only compute can share one CPU, in turns of milliseconds. Both then meet the
// same noise, and their ratio scatters several times less than that of whole runs.
namespace slowdiff {

// Decides for them, if whole runs are too noisy and it is safe.
void consider_turns(Turn& turn, Trial& trial);
// Adds such a pair, if it is time for one.
bool add_pair_in_turns(Turn& turn, Trial& trial, Worker& launcher);

// Whether the whole runs bear those pairs out. If not, there will be no more of them.
bool whole_runs_agree(Trial& trial, double threshold);

}  // namespace slowdiff
