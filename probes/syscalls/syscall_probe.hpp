#pragma once

#include "probes/process/probed_process.hpp"

namespace slowdiff {

// Runs the target for about `seconds` under ptrace, and adds its system calls and waits to
// `profile`. Where ptrace is forbidden it watches /proc instead.
ProbeResult probe_syscalls(const ProbeTarget& target, double seconds, Profile& profile);

// What /proc alone tells: the calls that the tree waits in, and how often it reads and writes.
void watch_proc(const ProbeTarget& target, double seconds, Profile& profile);

}  // namespace slowdiff
