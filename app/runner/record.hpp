#pragma once

#include "app/runner/sampler.hpp"
#include "app/workers/worker.hpp"
#include "reports/model/report.hpp"

namespace slowdiff {

// Turns what workers give into a report's cases.

// The counters that every sample has.
std::vector<std::string> sample_counters();

SampleSource source_of(Worker& worker, const CasePlan& plan);
// All that a started worker has to give, if its workload fixes the number of its samples.
std::optional<Sampled> fixed_samples_of(Worker& worker);

std::optional<CaseEnded> ending_from_listing(const CasePlan& plan);
Case new_case(const CasePlan& plan);
ProcessRun process_run(const Sampled& sampled, const WorkerFacts& facts);

// What a case's first worker has loaded; call while it is alive, after it has run.
void record_libraries(Case& measured, const CasePlan& plan, const Worker& worker);
void record_facts(Case& measured, const WorkerFacts& facts);
void record_ending(Case& measured, const CaseEnded& ending);

// Starts the case in a worker, samples it for about `seconds`, and adds that as a process.
void measure_in(Worker& worker, const CasePlan& plan, double seconds, Case& measured);

// Fills in `seconds` and `counters` from the processes.
void summarize(Case& measured);

}  // namespace slowdiff
