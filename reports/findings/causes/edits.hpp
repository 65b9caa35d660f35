#pragma once

#include <set>
#include <string>
#include <vector>

#include "reports/findings/causes/code_diff.hpp"
#include "reports/findings/causes/time_change.hpp"

// Changed lines on which no sample need lie.
namespace slowdiff {

// "ROUNDS" for a macro, a constant or an enumerator of that name, and "parse" for the declaration
// of that function, which may give it defaults. Else "". It is to lie outside any function.
std::string name_defined_by(const Statement& statement);

// The name, and those of the macros and constants that are defined by way of it.
std::set<std::string> names_derived_from(const std::string& name, const SampledSources& sources);

// A `changed_code` finding at an edit of the head.
Finding at_edit(const TimeChange& change, const CodeDiff::Edit& edit, const std::string& words);

// Where two commits differ in only a few places, a finding for each: the cause is among them,
// wherever the time goes.
std::vector<Finding> few_edits(const TimeChange& change, const CodeDiff& diff);

}  // namespace slowdiff
