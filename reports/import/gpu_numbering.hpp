#pragma once

#include "reports/model/report.hpp"

namespace slowdiff {

// nvbench names cases by their GPU's index, which differs between machines and jobs. This gives
// the GPUs of an nvbench report the indexes that `reference` has for them: those of the same model
// first, and then the rest in order. "gpu.N.index" keeps the true index, so a diff names the
// change.
void number_gpus_like(const Environment& reference, Report& report);

}  // namespace slowdiff
