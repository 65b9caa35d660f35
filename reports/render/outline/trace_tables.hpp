#pragma once

#include "reports/render/outline/outline.hpp"

namespace slowdiff {

// The totals of a trace, and the `most` longest kernels, copies, waits and ranges.
Section gpu_section(const GpuActivity& gpu, std::size_t most);
// Each operator's time on the GPU per call or step, with the `most` that changed most first.
Section operators_section(const GpuActivity& base, const GpuActivity& head, std::size_t most);

}  // namespace slowdiff
