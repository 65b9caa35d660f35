#pragma once

#include <vector>

#include "app/engine/trial.hpp"

namespace slowdiff {

// What the next process of a harness is to measure of each benchmark in a batch.
Effort effort_of(Batch batch);
// How long one of its samples takes.
double sample_length(const Effort& effort);

// Each batch is for one process a side. Benchmarks share one where starting it is costly.
std::vector<std::vector<Trial*>> suite_batches(Batch waiting);
// Only those share that their harness cannot run apart.
std::vector<std::vector<Trial*>> smallest_batches(Batch waiting);

}  // namespace slowdiff
