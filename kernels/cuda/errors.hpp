#pragma once

#include <cuda_runtime_api.h>

#include <string>

namespace slowdiff {

// Whether a kernel has faulted, after which every call in the process gives the same error.
inline bool is_sticky(cudaError_t error) {
  return error == cudaErrorIllegalAddress || error == cudaErrorLaunchTimeout ||
         error == cudaErrorAssert ||
         (error >= cudaErrorHardwareStackError && error <= cudaErrorLaunchFailure);
}

inline std::string describe_cuda_error(cudaError_t error, const std::string& call) {
  const std::string what =
      std::string(cudaGetErrorString(error)) + " (" + cudaGetErrorName(error) + ")";
  if (is_sticky(error)) {
    return "a kernel faulted on the GPU: " + what + ", noticed by " + call +
           "; compute-sanitizer can show where";
  }
  if (error == cudaErrorNoKernelImageForDevice || error == cudaErrorUnsupportedPtxVersion) {
    return call + " failed: " + what +
           "; build again with CMAKE_CUDA_ARCHITECTURES set for this GPU";
  }
  return call + " failed: " + what;
}

}  // namespace slowdiff
