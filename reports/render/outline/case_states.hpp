#pragma once

#include <string>
#include <vector>

#include "reports/model/diff.hpp"

namespace slowdiff {

// How a diff's cases are sorted for readers.

using Compared = std::vector<const CaseDiff*>;

// Whether it would fail the default gate, had it not been accepted.
bool is_let_through(const CaseDiff& compared);

// Its state, or "accepted".
std::string shown_state(const CaseDiff& compared);

Compared in_state(const Diff& diff, std::string_view state);

// The words of metrics for which "slower" or "faster" would be wrong, such as "more memory".
std::vector<std::string> other_words_for(const Diff& diff, Verdict verdict);

Compared largest_first(Compared cases);

// "method: bulk → per_element; n: 1 → 2"
std::string describe_params(const std::vector<Change>& params);
// What was set differently, if that is the same for every case that has a ratio.
std::string common_params(const Diff& diff);

}  // namespace slowdiff
