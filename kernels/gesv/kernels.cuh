// Gaussian elimination with partial pivoting, one warp to a system. Each lane keeps one row in
// registers. Rows are never swapped: a lane remembers the step at which its row was the pivot.
#pragma once

#include "kernels/gesv/launch.hpp"

namespace slowdiff::kernels::gesv {

inline constexpr unsigned warps_per_block = 4;
inline constexpr unsigned whole_warp = 0xffffffff;

template <class T>
struct Row {
  static constexpr int waiting = warp_lanes;     // not yet a pivot
  static constexpr int unused = warp_lanes + 1;  // a lane beyond n

  // Every loop over these is unrolled: an index known only at run time would spill them to memory.
  T values[warp_lanes];
  T right_side;
  int step;
};

__device__ inline int first_lane_where(bool condition) {
  return __ffs(static_cast<int>(__ballot_sync(whole_warp, condition))) - 1;
}

template <class T>
__device__ T largest_in_warp(T value) {
#pragma unroll
  for (int distance = warp_lanes / 2; distance > 0; distance /= 2) {
    value = fmax(value, __shfl_xor_sync(whole_warp, value, distance));
  }
  return value;
}

// `pivot_row` is shared by the warp, with the right-hand side at its end. Gives LAPACK's `info`.
template <class T>
__device__ __forceinline__ int eliminate(Row<T>& row, int n, int lane, T* pivot_row) {
#pragma unroll
  for (int k = 0; k < warp_lanes; ++k) {
    if (k >= n) break;
    const T magnitude = row.step == row.waiting ? fabs(row.values[k]) : T{-1};
    const T largest = largest_in_warp(magnitude);
    if (!(largest > 0)) return k + 1;

    if (lane == first_lane_where(magnitude == largest)) {
      row.step = k;
#pragma unroll
      for (int j = k; j < warp_lanes; ++j) pivot_row[j] = row.values[j];
      pivot_row[warp_lanes] = row.right_side;
    }
    __syncwarp();
    if (row.step == row.waiting) {
      const T factor = row.values[k] / pivot_row[k];
#pragma unroll
      for (int j = k + 1; j < warp_lanes; ++j) row.values[j] -= factor * pivot_row[j];
      row.right_side -= factor * pivot_row[warp_lanes];
    }
    __syncwarp();
  }
  return 0;
}

// Leaves unknown number `step` in each row's right-hand side.
template <class T>
__device__ __forceinline__ void substitute_back(Row<T>& row, int n) {
#pragma unroll
  for (int k = warp_lanes - 1; k >= 0; --k) {
    if (k >= n) continue;
    if (row.step == k) row.right_side /= row.values[k];
    const T unknown = __shfl_sync(whole_warp, row.right_side, first_lane_where(row.step == k));
    if (row.step < k) row.right_side -= row.values[k] * unknown;
  }
}

template <class T>
__global__ void __launch_bounds__(warps_per_block* warp_lanes)
    solve_by_warp(const T* matrices, T* right_sides, int* infos, int n, std::uint64_t batch) {
  __shared__ T pivot_rows[warps_per_block][warp_lanes + 1];
  const int lane = static_cast<int>(threadIdx.x % warp_lanes);
  const unsigned warp = threadIdx.x / warp_lanes;
  const std::uint64_t system = std::uint64_t{blockIdx.x} * warps_per_block + warp;
  if (system >= batch) return;

  const T* matrix = matrices + system * n * n;
  T* right_side = right_sides + system * n;
  Row<T> row;
#pragma unroll
  for (int j = 0; j < warp_lanes; ++j) row.values[j] = lane < n && j < n ? matrix[j * n + lane] : 0;
  row.right_side = lane < n ? right_side[lane] : 0;
  row.step = lane < n ? row.waiting : row.unused;

  const int info = eliminate(row, n, lane, pivot_rows[warp]);
  if (lane == 0) infos[system] = info;
  if (info != 0) return;
  substitute_back(row, n);
  if (lane < n) right_side[row.step] = row.right_side;
}

}  // namespace slowdiff::kernels::gesv
