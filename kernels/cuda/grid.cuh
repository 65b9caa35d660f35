// Grid-stride loops: `for (i = first_index(); i < count; i += index_stride())`.
#pragma once

#include <cstdint>

namespace slowdiff::kernels {

inline constexpr unsigned threads_per_block = 256;

// Enough blocks to fill any GPU several times over; the loop covers the rest.
inline unsigned blocks_for(std::uint64_t count) {
  constexpr std::uint64_t most = 1 << 13;
  const std::uint64_t needed = (count + threads_per_block - 1) / threads_per_block;
  return static_cast<unsigned>(needed < most ? needed : most);
}

__device__ inline std::uint64_t first_index() {
  return std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

__device__ inline std::uint64_t index_stride() {
  return std::uint64_t{gridDim.x} * blockDim.x;
}

}  // namespace slowdiff::kernels
