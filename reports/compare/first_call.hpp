#pragma once

#include <optional>
#include <string>

#include "reports/model/report.hpp"

namespace slowdiff {

// A warning that the warm calls skip the work, where either side's first call dwarfs them: as with
// an import, or a function that caches its result.
std::optional<std::string> first_call_note(const Case& base, const Case& head);

}  // namespace slowdiff
