#pragma once

#include <vector>

#include "reports/model/diff.hpp"

namespace slowdiff {

// One side is null for a case that was added or removed.
struct Match {
  const Case* base = nullptr;
  const Case* head = nullptr;
};

// By id, else by scenario and the parameters that both have, where that is unique. The head's cases
// come first, in its order. Two reports of one case each match, unless a harness named both.
std::vector<Match> match_cases(const Report& base, const Report& head);

std::vector<Change> changed_params(const Params& base, const Params& head);
std::vector<Change> changed_environment(const Environment& base, const Environment& head);
// A command's packages are known only where the probes saw it run one, on both sides.
std::vector<Change> changed_packages(const Case& base, const Case& head);

}  // namespace slowdiff
