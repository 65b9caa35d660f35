#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace slowdiff::kernels::gesv {

// A lane holds a row, so this is also the largest order that a warp can solve.
inline constexpr int warp_lanes = 32;

// Systems in device memory, laid out as in systems.hpp.
template <class T>
struct DeviceSystems {
  T* matrices;     // may be overwritten
  T* right_sides;  // become the solutions
  int* infos;      // per system: 0, or which pivot was zero, counting from 1
  std::size_t n, batch;
};

// For float and double.
template <class T>
void launch_warp_solver(cudaStream_t stream, const DeviceSystems<T>& systems);

}  // namespace slowdiff::kernels::gesv
