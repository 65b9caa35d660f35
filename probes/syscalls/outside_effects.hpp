#pragma once

#include "probes/process/probed_process.hpp"

namespace slowdiff {

// Runs a command once. True if it was seen to change no file, to use no socket or lock, and never
// to sleep, so that two of it can run at once.
bool only_computes(const ProbeTarget& target);

}  // namespace slowdiff
