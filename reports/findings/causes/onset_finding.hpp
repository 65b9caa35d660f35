#pragma once

#include "reports/stats/onset.hpp"

namespace slowdiff {

// For a course that rose at `onset`. Its times are the course's own, since the onset may be that of
// a ratio. `unit` is "call" or "step".
Finding onset_finding(const Course& course, const Onset& onset, const char* unit);

}  // namespace slowdiff
