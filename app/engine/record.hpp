#pragma once

#include "app/engine/sizing.hpp"
#include "app/workers/worker.hpp"
#include "reports/model/report.hpp"

namespace slowdiff {

// Turns what workers give into a report's cases.

// The counters that every sample has.
std::vector<std::string> sample_counters();

std::optional<CaseEnded> ending_from_listing(const CasePlan& plan);
Case new_case(const CasePlan& plan);
ProcessRun process_run(const Sampled& sampled, const WorkerFacts& facts);

void record_facts(Case& measured, const WorkerFacts& facts);
void record_ending(Case& measured, const CaseEnded& ending);

// Fills in `seconds` and `counters` from the processes.
void summarize(Case& measured);

}  // namespace slowdiff
