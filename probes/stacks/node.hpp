#pragma once

#include <set>
#include <string>

#include "probes/process/probed_process.hpp"
#include "probes/stacks/recording.hpp"

namespace slowdiff {

// Node names its generated code only when asked to, and then leaves files behind.

bool runs_node(const std::set<std::string>& code_files);
void ask_node_for_names(ProbeTarget& target);
void remove_node_files(const ProbeTarget& target, const Recording& recording);

}  // namespace slowdiff
