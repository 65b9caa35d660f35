#pragma once

#include "reports/compare/metric_rules.hpp"
#include "reports/compare/paired_evidence.hpp"

// What long pairs show of memory, at equal numbers of calls: a leak, or a peak that rises late.
namespace slowdiff {

// Bytes per call, if the head's memory grows steadily, and the base's does not alike.
std::optional<double> leak_in(const LongPair& pair);

// Once memory `has_failed` the gate, only a leak is worth more of them.
bool memory_needs_another_pair(const PairedEvidence& evidence, const MetricRule& rule,
                               bool has_failed = false);

// Confirmed growth gives the verdict, and a leak its finding.
void check_memory_growth(const PairedEvidence& evidence, const MetricRule& rule, CaseDiff& diff);

}  // namespace slowdiff
