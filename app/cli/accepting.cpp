#include "app/cli/accepting.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "reports/compare/gate.hpp"
#include "scenarios/selection.hpp"

namespace slowdiff {

void accept_matching(const std::vector<std::string>& globs, Diff& diff) {
  if (globs.empty()) return;
  accept(diff, [&](const std::string& id) { return matches_filters(id, globs); });
  // Another shard may have its cases.
  if (!diff.shards.empty()) return;
  for (const std::string& glob : std::set(globs.begin(), globs.end())) {
    const auto matches = [&](const CaseDiff& one) { return matches_filters(one.id, {glob}); };
    const auto first = std::ranges::find_if(diff.cases, matches);
    if (first == diff.cases.end()) {
      diff.notes.push_back(
          fmt::format("No case is accepted by \"{}\": none has such an id.", glob));
    } else if (!first->accepted) {
      diff.notes.push_back(
          fmt::format("{} cannot be accepted, since it was not measured as meant.", first->id));
    }
  }
}

}  // namespace slowdiff
