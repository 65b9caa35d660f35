#pragma once

#include "reports/render/outline/outline.hpp"
#include "reports/render/outline/variants.hpp"

namespace slowdiff {

// Each of these tables has a row for each case, named by its id.

// Median, first call, CPU time, memory, throughput, and `ratios` to the fastest.
Table timing_table(const Cases& cases, const std::vector<std::optional<double>>& ratios);
// The cold call and its parts, then launch, wall and device time, with the top kernels.
Table gpu_timing_table(const Cases& cases);
bool has_gpu_timing(const Case& measured);

// Where ids do not fit in `width`, names the rows of one scenario by their parameters `keys`,
// moving some of those into headings if need be.
Table fitted(Table table, const Cases& cases, std::vector<std::string> keys, std::size_t width);

}  // namespace slowdiff
