#pragma once

#include "reports/compare/paired_evidence.hpp"
#include "reports/model/diff.hpp"

// Ways in which pairs measure something other than the change. They see only the evidence, and so
// hold for every driver.
namespace slowdiff {

// Qualifies or withdraws a verdict, by each safeguard in turn.
void apply_safeguards(const PairedEvidence& evidence, CaseDiff& diff);

// Whether a side is much slower after the other has run, as when they rebuild one shared cache.
enum class Interference { no, perhaps, yes };
Interference interference(const PairedEvidence& evidence);

// Whether the machine's load could weigh more on one side's wall time than on the other's.
bool is_sensitive_to_load(const PairedEvidence& evidence);

}  // namespace slowdiff
