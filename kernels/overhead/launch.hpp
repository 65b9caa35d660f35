#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace slowdiff::kernels::overhead {

void launch_nothing(cudaStream_t stream);
void launch_add(cudaStream_t stream, const float* left, const float* right, float* sum,
                std::uint64_t count);

}  // namespace slowdiff::kernels::overhead
