#pragma once

#include <cuda_runtime_api.h>

#include "kernels/huge_tensor/addressing.hpp"

namespace slowdiff::kernels::huge_tensor {

// The rows of the window in the order of their visits. geometry.hpp defines the ops.
template <class T>
struct Visit {
  TensorView<T> tensor;
  const std::uint64_t* order;
  std::uint64_t start, width, elements;
};

// For float and std::int64_t.
template <class T>
struct Launcher {
  cudaStream_t stream;

  // Writes value_of(first), value_of(first + 1) and so on.
  void fill(T* values, std::uint64_t first, std::uint64_t count) const;
  void gather(const Visit<T>& visit, T* batch) const;
  void shuffle(const Visit<T>& visit, const T* batch) const;
  void embedding(const Visit<T>& visit, T* batch, std::uint32_t* table) const;
};

}  // namespace slowdiff::kernels::huge_tensor
