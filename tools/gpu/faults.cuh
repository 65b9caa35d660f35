// Kernels with one planted fault each, which -DFAULTY=1 turns on. So both sides of a comparison
// have the same names, as they do after an edit.
#pragma once

#ifndef FAULTY
#define FAULTY 0
#endif

namespace faults {

inline constexpr bool faulty = FAULTY != 0;
inline constexpr unsigned elements = 1U << 24, block_threads = 256;

// Each round needs the one before, so its time is linear in `rounds`.
__global__ void spin(float* out, unsigned rounds) {
  float value = static_cast<float>(threadIdx.x);
#pragma unroll 1
  for (unsigned round = 0; round < rounds; ++round) value = value * 0.75F + 3;
  out[threadIdx.x] = value;
}

#ifdef __CUDACC__

__device__ inline unsigned thread_number() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

// Its faults lie in its launch.
__global__ void negate(const float* in, float* out, unsigned count) {
  for (unsigned i = thread_number(); i < count; i += gridDim.x * blockDim.x) out[i] = -in[i];
}

// Neighbours read from different cache lines.
__global__ void gather(const float* in, float* out) {
  out[thread_number()] = in[thread_number() * (faulty ? 1025 : 1) % elements];
}

// All of a warp's reads go to one bank.
__global__ void look_up(const float* in, float* out) {
  __shared__ float table[1024];
  for (unsigned i = threadIdx.x; i < 1024; i += blockDim.x) table[i] = in[i];
  __syncthreads();
  float sum = 0;
  for (unsigned i = 0; i < 64; ++i) sum += table[(threadIdx.x * (faulty ? 32 : 1) + i) % 1024];
  out[thread_number()] = sum;
}

// The bound leaves too few registers for the window.
__global__ void __launch_bounds__(block_threads, faulty ? 8 : 1)
    filter(const float* in, float* out) {
  constexpr unsigned width = 56;
  float window[width];
#pragma unroll
  for (unsigned i = 0; i < width; ++i) window[i] = in[thread_number() + i * block_threads];
#pragma unroll 1
  for (unsigned pass = 0; pass < 20; ++pass) {
#pragma unroll
    for (unsigned i = 0; i < width; ++i) window[i] -= 0.25F * window[(i + 11) % width];
  }
#pragma unroll
  for (unsigned i = 1; i < width; ++i) window[0] += window[i];
  out[thread_number()] = window[0];
}

// The arithmetic is in double.
__global__ void exponentials(const float* in, float* out) {
  float value = in[thread_number()];
  for (int i = 0; i < 8; ++i) value = faulty ? exp(-static_cast<double>(value)) : expf(-value);
  out[thread_number()] = value;
}

// Every warp holds one of the threads with much to do.
__global__ void uneven(const float* in, float* out) {
  const bool is_busy = faulty ? threadIdx.x % 32 == 0 : threadIdx.x < block_threads / 32;
  float value = in[thread_number()];
#pragma unroll 1
  for (unsigned round = is_busy ? 500 : 4; round > 0; --round) value = value * 0.75F + 3;
  out[thread_number()] = value;
}

// All threads add to a few sums.
__global__ void tally(const float* in, float* out) {
  atomicAdd(&out[faulty ? thread_number() % 16 : thread_number()], in[thread_number()]);
}

#endif

}  // namespace faults
