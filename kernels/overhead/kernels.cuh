#pragma once

#include "kernels/cuda/grid.cuh"

namespace slowdiff::kernels::overhead {

__global__ void do_nothing() {}

__global__ void add(const float* left, const float* right, float* sum, std::uint64_t count) {
  for (std::uint64_t i = first_index(); i < count; i += index_stride()) sum[i] = left[i] + right[i];
}

}  // namespace slowdiff::kernels::overhead
