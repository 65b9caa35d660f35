#pragma once

#include <set>
#include <string>

#include "probes/process/probed_process.hpp"

namespace slowdiff {

// py-spy takes about this long to find the interpreter of a command.
inline constexpr double shortest_sampled_seconds = 0.025;

// The interpreter among a run's files of code, or "".
std::string python_among(const std::set<std::string>& code_files);

// Samples every Python process of the target with py-spy, and adds their stacks to `profile`.
// `spent` is python for CPU time, or python_wall to count waits too. Returns why it could not.
std::string probe_python(const ProbeTarget& target, double seconds, Spent spent, Profile& profile);

}  // namespace slowdiff
