#pragma once

#include <set>
#include <string>

#include "probes/process/probed_process.hpp"

namespace slowdiff {

// Runs a workload briefly, and gives the files of code that its processes mapped, and the cubins
// that Triton compiled. For that Triton gets the empty `triton_cache`: the usual one holds both
// sides' kernels, and older ones, under the same names. Empty if the run fails.
std::set<std::string> code_pass(ProbeTarget target, const std::string& triton_cache);

}  // namespace slowdiff
