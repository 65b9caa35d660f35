#pragma once

#include "reports/model/diff.hpp"
#include "reports/model/history.hpp"

namespace slowdiff {

// Whether another metric of a case has news for the gate, and so stands as a row of its own.
bool stands_apart(const CaseDiff& other);

bool has_rows_to_add(const Diff& diff);

// For readers and the gate: each of those follows its case as one more, and the rest become notes
// where they are worth one.
Diff with_a_row_per_metric(Diff diff);

// Likewise: a series of another metric says so in its id.
History with_named_metrics(History history);

}  // namespace slowdiff
