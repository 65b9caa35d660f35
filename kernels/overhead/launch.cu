#include "kernels/overhead/kernels.cuh"
#include "kernels/overhead/launch.hpp"

namespace slowdiff::kernels::overhead {

void launch_nothing(cudaStream_t stream) {
  do_nothing<<<1, 1, 0, stream>>>();
}

void launch_add(cudaStream_t stream, const float* left, const float* right, float* sum,
                std::uint64_t count) {
  add<<<blocks_for(count), threads_per_block, 0, stream>>>(left, right, sum, count);
}

}  // namespace slowdiff::kernels::overhead
