#pragma once

#include <optional>
#include <string>

#include "reports/model/report.hpp"
#include "scenarios/scenario.hpp"

namespace slowdiff {

// The extra passes of a benchmark whose harness is driven by flags. Each runs it alone, for as
// many iterations as take about `seconds` at `pace`, so that both sides of a pair do equal work.

void probe_benchmark(const CasePlan& plan, double seconds, double pace, Case& measured);
void trace_benchmark(const CasePlan& plan, double pace,
                     const std::optional<std::string>& timeline_path, Case& measured);

}  // namespace slowdiff
