#pragma once

#include <map>

#include "app/workers/protocol/sample.hpp"
#include "probes/process/tree.hpp"

namespace slowdiff {

// A worker counts itself and the children that it reaps. That misses those still alive, such as a
// loader's workers, and those that another process reaps, such as a fork server's. A command's
// fork server outlives it, and so is an orphan.
using TreeUsage = std::map<pid_t, Usage>;

// Of every process under `keeper` but the worker, and of the orphans that the keeper has reaped.
TreeUsage usage_around(pid_t worker, pid_t keeper);

// What to add to the worker's own counts. It can be negative: a child that ends is added to its
// parent's counts whole, with what it had used before.
Sample used_since(const TreeUsage& before, const TreeUsage& after);

}  // namespace slowdiff
