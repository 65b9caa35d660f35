#pragma once

#include "app/engine/trial.hpp"
#include "app/passes/probe_pass.hpp"
#include "reports/compare/compare.hpp"

// Each probe takes a process a side. Where that is slow, probing stops once the cause is known.
namespace slowdiff {

// Absent where all probes are quick enough.
std::optional<ProbeLead> lead_of(const Trial& trial, const CaseDiff& verdict, const Metric& metric);

bool needs_no_more_probes(const Trial& trial, const CaseDiff& verdict);

}  // namespace slowdiff
