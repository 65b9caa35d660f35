#pragma once

#include <cstdint>

// y = a * x + y
__global__ void saxpy(float a, const float* x, float* y, std::uint64_t count) {
  // Widened before the multiplication, which would otherwise wrap at 2^32.
  const std::uint64_t i = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) y[i] += a * x[i];
}
