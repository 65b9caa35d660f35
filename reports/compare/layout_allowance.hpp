#pragma once

#include <string>

#include "reports/model/diff.hpp"

namespace slowdiff {

// For a case whose two programs differ, and ran in one layout each because of `why`. Widens the
// interval of a change by what layout can do, unless the first finding shows other work.
void allow_for_layout(const std::string& why, CaseDiff& diff);

}  // namespace slowdiff
