#pragma once

#include "probes/process/probed_process.hpp"
#include "reports/model/report.hpp"

namespace slowdiff {

// Adds to the case's profile what is live at its peak, by line, and what each call leaves behind.
// A worker makes about `calls` after its first.
void heap_pass(ProbeTarget target, std::uint64_t calls, Case& measured);
// The same for the peak of PyTorch's tensors on a GPU.
void gpu_heap_pass(ProbeTarget target, Case& measured);

// Adds them to the case's profile, which it may not have yet.
void add_stacks(std::vector<PlacedStack> stacks, Case& measured);

}  // namespace slowdiff
