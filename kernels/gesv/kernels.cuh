// Gaussian elimination with partial pivoting, one warp to a system and a block. Each lane keeps one
// row in registers, and shifts it left at every step, so that a short loop serves all the steps.
// Rows are never swapped: each pivot row goes to its place in shared memory.
#pragma once

#include "kernels/gesv/launch.hpp"

namespace slowdiff::kernels::gesv {

inline constexpr unsigned whole_warp = 0xffffffff;
// After so many steps, a loop over a narrower row takes over.
inline constexpr int steps_per_stage = 4;

// From the diagonal on. In registers, an index known only at run time would spill it to memory.
template <class T>
struct alignas(16) Row {
  T values[warp_lanes];
  T right_side;
};

__device__ inline unsigned leading_bits(float value) {
  return __float_as_uint(value);
}

__device__ inline unsigned leading_bits(double value) {
  return static_cast<unsigned>(__double2hiint(value));
}

// Orders candidates by magnitude, to 15 bits at least, and then by lane. Under `warp_lanes` for 0.
template <class T>
__device__ unsigned pivot_rank(T value, int lane) {
  constexpr unsigned magnitude_bits = 0x80000000 - warp_lanes;
  return (leading_bits(value) & magnitude_bits) | static_cast<unsigned>(warp_lanes - 1 - lane);
}

__device__ inline unsigned largest_in_warp(unsigned value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  return __reduce_max_sync(whole_warp, value);
#else
#pragma unroll
  for (int distance = warp_lanes / 2; distance > 0; distance /= 2) {
    const unsigned other = __shfl_xor_sync(whole_warp, value, distance);
    if (other > value) value = other;
  }
  return value;
#endif
}

// Fills `upper` from row k on, with the reciprocals of the pivots. Gives LAPACK's `info`.
template <int width, class T>
__device__ __forceinline__ int eliminate(Row<T>& row, bool is_candidate, int n, int k, int lane,
                                         Row<T>* upper) {
#pragma unroll 1
  for (; n - k > width - steps_per_stage; ++k) {
    const unsigned rank = is_candidate ? pivot_rank(row.values[0], lane) : 0;
    const unsigned best = largest_in_warp(rank);
    // Every lane divides, so that the division runs while the pivot is being found.
    const T reciprocal = 1 / (rank < warp_lanes ? T{1} : row.values[0]);
    if (best < warp_lanes) return k + 1;

    Row<T>& pivot = upper[k];
    if (rank == best) {
      is_candidate = false;
      pivot.values[0] = reciprocal;
#pragma unroll
      for (int j = 1; j < width; ++j) pivot.values[j] = row.values[j];
      pivot.right_side = row.right_side;
    }
    __syncwarp();
    const T factor = row.values[0] * pivot.values[0];
#pragma unroll
    for (int j = 1; j < width; ++j) row.values[j - 1] = row.values[j] - factor * pivot.values[j];
    row.right_side -= factor * pivot.right_side;
  }
  if constexpr (width > steps_per_stage) {
    return eliminate<width - steps_per_stage>(row, is_candidate, n, k, lane, upper);
  } else {
    return 0;
  }
}

// Gives each lane the unknown of its own number.
template <class T>
__device__ T substitute_back(const Row<T>* upper, int n, int lane) {
  const Row<T>& own = upper[lane < n ? lane : 0];
  const T reciprocal = own.values[0];
  T rest = own.right_side;
#pragma unroll 4
  for (int k = n - 1; k > 0; --k) {
    const T unknown = __shfl_sync(whole_warp, rest * reciprocal, k);
    if (lane < k) rest -= own.values[k - lane] * unknown;
  }
  return rest * reciprocal;
}

template <class T>
__global__ void __launch_bounds__(warp_lanes)
    solve_by_warp(const T* matrices, T* right_sides, int* infos, int n) {
  __shared__ Row<T> upper[warp_lanes];
  const int lane = static_cast<int>(threadIdx.x);
  const std::uint64_t system = blockIdx.x;
  const T* matrix = matrices + system * n * n;
  T* right_side = right_sides + system * n;
  Row<T> row;
#pragma unroll
  for (int j = 0; j < warp_lanes; ++j) row.values[j] = lane < n && j < n ? matrix[j * n + lane] : 0;
  row.right_side = lane < n ? right_side[lane] : 0;

  const int info = eliminate<warp_lanes>(row, lane < n, n, 0, lane, upper);
  if (lane == 0) infos[system] = info;
  if (info != 0) return;
  const T unknown = substitute_back(upper, n, lane);
  if (lane < n) right_side[lane] = unknown;
}

}  // namespace slowdiff::kernels::gesv
