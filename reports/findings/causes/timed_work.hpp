#pragma once

#include <array>
#include <optional>

#include "reports/model/report.hpp"

namespace slowdiff {

// The probes also see what a benchmark does while its harness's timer is stopped. If there was such
// work, this gives the two cases without it. Where it cannot be told from the timed work, they have
// no profile, and the head's `unavailable` has the reason under "timer".
std::optional<std::array<Case, 2>> without_untimed_work(const Case& base, const Case& head);

}  // namespace slowdiff
