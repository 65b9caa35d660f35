#pragma once

namespace slowdiff {

// Wall time over CPU time, for threads that compute for 12 ms: 1 on an idle machine, and 2 with one
// other program on each CPU. It does not depend on the workload, so it treats both sides alike.
double measure_load();

}  // namespace slowdiff
