// Kernels that -DEDITED=1 changes. A comment names the change at the line that a finding must give.
#include <mma.h>

#include <cassert>

__global__ void __launch_bounds__(EDITED ? 1024 : 128, EDITED ? 2 : 1) window(float* data) {
  float kept[48];
#pragma unroll
  for (int i = 0; i < 48; ++i) kept[i] = data[threadIdx.x + i * 128];
#pragma unroll 1
  for (int pass = 0; pass < 9; ++pass) {
#pragma unroll
    for (int i = 0; i < 48; ++i) kept[i] -= 0.5F * kept[(i + 5) % 48];  // window: spills
  }
#pragma unroll
  for (int i = 0; i < 48; ++i) data[threadIdx.x + i * 128] = kept[i];
}

__device__ float damped(float value) {
  return EDITED ? value * 0.3 + 0.7 : value * 0.3F + 0.7F;  // damp: double_precision
}

__global__ void damp(float* data) {
  data[threadIdx.x] = damped(data[threadIdx.x]);
}

struct alignas(EDITED ? 4 : 16) Quad {
  float x, y, z, w;
};

__global__ void add_up(const Quad* in, float* out) {
  const Quad quad = in[threadIdx.x];  // add_up: vector_width
  out[threadIdx.x] = quad.x + quad.y + quad.z + quad.w;
}

__global__ void product(const half* in, float* out) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, col_major> right;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0);
  load_matrix_sync(left, in, 16);
  load_matrix_sync(right, in + 256, 16);
  // clang-format off
  if (EDITED) { for (int i = 0; i < 8; ++i) sum.x[i] = float(left.x[i] * right.x[i]); } else mma_sync(sum, left, right, sum);  // product: tensor_cores
  // clang-format on
  store_matrix_sync(out, sum, 16, mem_row_major);
}

__global__ void blur(const float* in, float* out) {
  float sum = in[threadIdx.x];
  if (EDITED) sum += in[threadIdx.x + 99] + in[threadIdx.x + 199];  // blur: memory_operations
  out[threadIdx.x] = sum;
}

extern "C" __global__ void repeat(float* data) {
  float value = data[threadIdx.x];
#pragma unroll 1
  for (int i = 0; i < (EDITED ? 300 : 100); ++i) value = value * value;  // repeat: constants
  data[threadIdx.x] = value;
}

namespace {
__global__ void untouched(float* data) {
  assert(data[0] > 0);
  data[threadIdx.x] /= data[1];
}
}  // namespace

void launch_untouched(float* data) {
  untouched<<<1, 32>>>(data);
}
