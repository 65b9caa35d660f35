#pragma once

// What device code needs in order to compile for the host. Include it before any kernel.

#include <vector_types.h>

#include <bit>
#include <cstdint>
#include <cstring>

// Blocks run one after another, so they can take turns with one copy.
#undef __shared__
#define __shared__ static
#undef __launch_bounds__
#define __launch_bounds__(...)

extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;

namespace stand_in {

constexpr unsigned warp_lanes = 32;

// Waits for the warp, and gives the value that each of its lanes offered.
const std::uint64_t* exchange(unsigned mask, std::uint64_t value);
unsigned lane();

}  // namespace stand_in

void __syncthreads();

inline void __syncwarp(unsigned mask = ~0U) {
  stand_in::exchange(mask, 0);
}

template <class T>
T __shfl_sync(unsigned mask, T value, unsigned source_lane) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  std::memcpy(&value, stand_in::exchange(mask, bits) + source_lane % stand_in::warp_lanes,
              sizeof value);
  return value;
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, unsigned flipped_bits) {
  return __shfl_sync(mask, value, stand_in::lane() ^ flipped_bits);
}

inline unsigned __float_as_uint(float value) {
  return std::bit_cast<unsigned>(value);
}

inline int __double2hiint(double value) {
  return static_cast<int>(std::bit_cast<std::int64_t>(value) >> 32);
}

// Threads change only at barriers, so every update is atomic.
template <class T>
T atomicAdd(T* target, T amount) {
  const T before = *target;
  *target = before + amount;
  return before;
}
