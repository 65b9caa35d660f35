#pragma once

#include <span>
#include <vector>

#include "app/runner/pairing.hpp"

namespace slowdiff {

// Pairs of the benchmarks of a suite.

// Each batch is measured by one process a side.
std::vector<std::vector<std::size_t>> batches_of(std::span<PairedCase* const> cases,
                                                 const Metric& metric);

// Adds at most one pair to each case of a batch, and shares the cost of starting among them.
void pair_benchmarks(std::span<PairedCase* const> batch, const Turn& turn);

// Our samples are far shorter than the harness's own, and so weigh a cost that comes once, or
// seldom, differently. If longer ones disagree with `ratio`, this drops the pairs, lengthens the
// samples and returns true.
bool restart_with_longer_samples(PairedCase& paired, const CaseDiff& judged, const Turn& turn);

}  // namespace slowdiff
