// The linear systems that every method of `gesv` solves, and the check of a solution.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/common/workload.hpp"

namespace slowdiff::kernels::gesv {

struct Settings {
  explicit Settings(Host host);

  std::size_t n, batch;
  bool is_f64;
  bool singular;  // matrix=singular: the last matrix has a column of zeros

  // Of one copy of all matrices and right-hand sides.
  double bytes() const;
  double flop() const;
};

// `batch` column-major matrices, one after another, with a right-hand side each. They are not
// symmetric and their diagonals are zero, so a solver that transposes or does not pivot fails.
// For float and double.
template <class T>
struct Systems {
  explicit Systems(const Settings& settings);

  // The largest |Ax - b| / (|A| |x| + |b|) in the batch, by maximum norms, in units of rounding.
  double worst_residual(const T* solutions) const;
  // Throws if a residual is too large, and otherwise gives the worst.
  double verify(const T* solutions) const;

  std::size_t n, batch;
  std::vector<T> matrices, right_sides;
};

// `matrix` counts from 0 and `pivot` from 1, as LAPACK's `info` does.
[[noreturn]] void throw_singular(std::size_t matrix, std::size_t pivot);

}  // namespace slowdiff::kernels::gesv
