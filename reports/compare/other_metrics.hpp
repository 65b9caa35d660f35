#pragma once

#include "reports/compare/metric_rules.hpp"
#include "reports/compare/paired_evidence.hpp"

// The metrics that pairs give beside the one that decides when they stop.
namespace slowdiff {

// Absent where too few pairs have it.
std::optional<CaseDiff> judge_other(const PairedEvidence& evidence, const MetricRule& rule);

// Whether it is gated, and its whole interval lies beyond the threshold.
bool is_surely_worse(const PairedEvidence& evidence, const MetricRule& rule);

// Whether more pairs could still matter to the gate.
bool wants_more_pairs(const PairedEvidence& evidence, const MetricRule& rule);

}  // namespace slowdiff
