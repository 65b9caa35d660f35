// Renders frames on the GPU, each in an NVTX range, without waiting for any but the last.
#include <nvtx3/nvToolsExt.h>

constexpr int pixels = 1 << 24, block_threads = 256, frames = 1500;

__global__ void expose(const float* in, float* out) {
  const unsigned pixel = blockIdx.x * blockDim.x + threadIdx.x;
  float light = in[pixel];
  for (int pass = 0; pass < 16; ++pass) {
    light = light * 0.7F + 0.1F;
  }
  out[pixel] = light;
}

int main() {
  float *in = nullptr, *out = nullptr;
  cudaMalloc(&in, pixels * sizeof(float));
  cudaMalloc(&out, pixels * sizeof(float));
  cudaMemset(in, 0x3c, pixels * sizeof(float));
  for (int frame = 0; frame < frames; ++frame) {
    nvtxRangePushA("frame");
    expose<<<pixels / block_threads, block_threads>>>(in, out);
    nvtxRangePop();
  }
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
