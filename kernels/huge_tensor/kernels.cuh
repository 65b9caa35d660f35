// A thread per element, so that a warp reads and writes each row in one piece.
#pragma once

#include "kernels/cuda/grid.cuh"
#include "kernels/huge_tensor/launch.hpp"

namespace slowdiff::kernels::huge_tensor {

// Where element `index` of the rows comes from once they are permuted.
template <class T>
__device__ std::uint64_t permuted(const Visit<T>& visit, std::uint64_t index) {
  return visit.order[index / visit.width] * visit.width + index % visit.width;
}

template <class T>
__global__ void fill_values(T* values, std::uint64_t first, std::uint64_t count) {
  for (std::uint64_t i = first_index(); i < count; i += index_stride()) {
    values[i] = value_of<T>(first + i);
  }
}

template <class T>
__global__ void gather_rows(Visit<T> visit, T* batch) {
  for (std::uint64_t i = first_index(); i < visit.elements; i += index_stride()) {
    batch[i] = *visit.tensor.at(visit.start + permuted(visit, i));
  }
}

template <class T>
__global__ void shuffle_rows(Visit<T> visit, const T* batch) {
  for (std::uint64_t i = first_index(); i < visit.elements; i += index_stride()) {
    *visit.tensor.at(visit.start + i) = batch[permuted(visit, i)];
  }
}

template <class T>
__global__ void embedding_scatter_add(Visit<T> visit, T* batch, std::uint32_t* table) {
  for (std::uint64_t i = first_index(); i < visit.elements; i += index_stride()) {
    const T value = *visit.tensor.at(visit.start + permuted(visit, i));
    batch[i] = value;
    std::uint32_t* row = table + table_row_of(value);
    for (std::uint32_t column = 0; column < table_width; ++column) {
      atomicAdd(row + column, column + 1);
    }
  }
}

}  // namespace slowdiff::kernels::huge_tensor
