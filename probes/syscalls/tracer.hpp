#pragma once

#include <sys/types.h>

#include <set>
#include <string>

#include "probes/stacks/stopped_stacks.hpp"
#include "probes/syscalls/call_log.hpp"

namespace slowdiff {

struct TracedTree {
  CallLog log;
  StoppedStacks stacks;              // of some of its calls, not yet named
  std::set<std::string> code_files;  // mapped by the programs that ran in the regions
};

// Attaches to a held worker. Returns 0, or the errno that says why it may not.
int seize_worker(pid_t worker);

// Follows the worker and all that it starts, until they are gone. It must run on the thread that
// seized the worker, and that thread may have no children. Tracing is given up after `seconds`.
TracedTree follow_tree(pid_t worker, Scope scope, double seconds);

}  // namespace slowdiff
