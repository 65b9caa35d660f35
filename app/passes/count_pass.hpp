#pragma once

#include "probes/process/probed_process.hpp"
#include "reports/model/metric.hpp"
#include "scenarios/scenario.hpp"

namespace slowdiff {

// Counts instructions or allocations per call, for a case that has been timed. With `explain` its
// profile gets their lines. Throws CaseEnded if they cannot be counted.
void count_pass(const Metric& metric, const CasePlan& plan, const ProbeTarget& target, bool explain,
                Case& measured);

// Throws InputError if this machine has no way to count it.
void require_instrument(const Metric& metric);

}  // namespace slowdiff
