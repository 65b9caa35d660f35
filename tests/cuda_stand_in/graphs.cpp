// CUDA graphs of kernels, made by capturing one stream.
#include "tests/cuda_stand_in/context.hpp"

using namespace stand_in;

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  return Context::get().call(__func__, CUPTI_RUNTIME_TRACE_CBID_cudaStreamBeginCapture_v10000, [&] {
    if (!stream) return cudaErrorStreamCaptureUnsupported;
    const bool is_new = Context::get().captures().try_emplace(stream).second;
    return is_new ? cudaSuccess : cudaErrorIllegalState;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return Context::get().call(__func__, CUPTI_RUNTIME_TRACE_CBID_cudaStreamEndCapture_v10000, [&] {
    auto captured = Context::get().captures().extract(stream);
    if (!captured) return cudaErrorIllegalState;
    *graph = reinterpret_cast<cudaGraph_t>(new Graph(std::move(captured.mapped())));
    return cudaSuccess;
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* runnable, cudaGraph_t graph, unsigned long long) {
  return Context::get().call(__func__, 0, [&] {
    return *runnable = reinterpret_cast<cudaGraphExec_t>(graph), cudaSuccess;
  });
}

// All its kernels carry this call's correlation, as on a real device.
cudaError_t cudaGraphLaunch(cudaGraphExec_t runnable, cudaStream_t stream) {
  return Context::get().call(__func__, CUPTI_RUNTIME_TRACE_CBID_cudaGraphLaunch_v10000, [&] {
    for (const Kernel& kernel : *reinterpret_cast<const Graph*>(runnable)) {
      if (const cudaError_t status = Context::get().launch(kernel, stream)) return status;
    }
    return cudaSuccess;
  });
}
