#pragma once

#include "reports/trace/trace.hpp"

namespace slowdiff {

// Removes the device work whose times cannot be true, and counts it as invalid. Kernels that lost
// only their durations stay, and make the trace incomplete. The events must be sorted.
void drop_invalid_work(Trace& trace);

}  // namespace slowdiff
