// Solves many small systems at once, one in each SIMD lane.
#pragma once

#include <cstddef>
#include <optional>

namespace slowdiff::kernels::gesv {

// The arrays are laid out as in Systems. Inputs are left as they are.
template <class T>
struct Batch {
  std::size_t n, count;
  const T* matrices;
  const T* right_sides;
  T* solutions;
};

struct ZeroPivot {
  std::size_t matrix;  // from 0
  std::size_t pivot;   // from 1
};

// One element of every matrix in flight. It has room for the widest vector in use.
struct alignas(64) LaneGroup {
  std::byte bytes[64];
};

// In LaneGroups.
inline std::size_t workspace_size(std::size_t n) {
  return n * (n + 1);
}

// LU with partial pivoting, on the best instruction set that the CPU has. Stops at a singular
// matrix.
std::optional<ZeroPivot> solve_batched(const Batch<float>& batch, LaneGroup* workspace);
std::optional<ZeroPivot> solve_batched(const Batch<double>& batch, LaneGroup* workspace);

// Such as "AVX2".
const char* batched_instruction_set();

}  // namespace slowdiff::kernels::gesv
