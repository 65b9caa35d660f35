#pragma once

#include "kernels/cuda/gpu.hpp"
#include "kernels/gesv/launch.hpp"

namespace slowdiff::kernels::gesv {

enum class CudaMethod : std::uint8_t { cusolver, cublas_batched, warp };

class CudaSolver {
 public:
  virtual ~CudaSolver() = default;
  // Queues the solution of every system on the timed stream.
  virtual void solve() = 0;
};

// Reports the time that a library's handle took to create. For float and double.
template <class T>
std::unique_ptr<CudaSolver> make_solver(CudaMethod method, Host host, const Gpu& gpu,
                                        const DeviceSystems<T>& systems);

}  // namespace slowdiff::kernels::gesv
