#pragma once

#include <array>

#include "reports/render/outline/outline.hpp"

namespace slowdiff {

// The totals of a trace, and the `most` longest kernels, copies, waits and ranges.
Section gpu_section(const GpuActivity& gpu, std::size_t most);
// Each operator's time on the GPU per call or step, with the `most` that changed most first.
Section operators_section(const GpuActivity& base, const GpuActivity& head, std::size_t most);
// The same for operators and ranges on the host, each without those that it calls. Empty where
// there is no GPU, since the operators' table then tells that.
Section own_time_section(const GpuActivity& base, const GpuActivity& head, std::size_t most);

// A name's figures per call or step, in the base and in the head.
struct PairedTotal {
  std::string name;
  std::array<double, 2> seconds{}, count{};

  double change() const { return seconds[1] - seconds[0]; }
};

// The largest change first.
std::vector<PairedTotal> paired_totals(const std::array<std::vector<NamedTotal>, 2>& totals,
                                       std::array<std::uint64_t, 2> calls,
                                       double NamedTotal::* time);

}  // namespace slowdiff
