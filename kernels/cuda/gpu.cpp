#include "kernels/cuda/gpu.hpp"

#include <cstdio>

#include "kernels/cuda/errors.hpp"

namespace slowdiff::kernels {
namespace {

// Allocations are rounded up, and kernels and libraries load into the same memory.
constexpr double headroom_bytes = 128 << 20;

std::string size_text(double bytes) {
  const bool large = bytes >= 0x1p30;
  char text[64];
  std::snprintf(text, sizeof text, large ? "%.1f GiB" : "%.1f MiB",
                bytes / (large ? 0x1p30 : 0x1p20));
  return text;
}

double free_bytes() {
  std::size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  return static_cast<double>(free);
}

}  // namespace

void check(cudaError_t status, const char* call) {
  if (status != cudaSuccess) throw std::runtime_error(describe_cuda_error(status, call));
}

void FreeOnHost::operator()(std::uint8_t* data) const {
  if (pinned) {
    cudaFreeHost(data);
  } else {
    delete[] data;
  }
}

Gpu::Gpu(Host host) : stream_(static_cast<cudaStream_t>(host.cuda_stream())) {}

void Gpu::need_memory(double bytes) const {
  const double needed = bytes + headroom_bytes, free = free_bytes();
  if (needed <= free) return;
  throw Skip("needs " + size_text(needed) + " of device memory, and " + size_text(free) +
             " is free");
}

void* Gpu::allocate_bytes(std::size_t bytes) const {
  void* data = nullptr;
  const cudaError_t status = cudaMalloc(&data, bytes);
  if (status == cudaErrorMemoryAllocation) {
    throw std::runtime_error("out of device memory: cudaMalloc refused " + std::to_string(bytes) +
                             " bytes; is another process using the GPU?");
  }
  check(status, "cudaMalloc");
  return data;
}

HostBuffer Gpu::allocate_on_host(std::size_t bytes, bool pinned) const {
  if (!pinned) return HostBuffer(new std::uint8_t[bytes]);
  void* data = nullptr;
  check(cudaMallocHost(&data, bytes), "cudaMallocHost");
  return HostBuffer(static_cast<std::uint8_t*>(data), {.pinned = true});
}

void Gpu::copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind direction) const {
  check(cudaMemcpyAsync(to, from, bytes, direction, stream_), "cudaMemcpyAsync");
}

void Gpu::zero(void* data, std::size_t bytes) const {
  check(cudaMemsetAsync(data, 0, bytes, stream_), "cudaMemsetAsync");
}

void Gpu::finish() const {
  check(cudaStreamSynchronize(stream_), "cudaStreamSynchronize");
}

void Gpu::check_launches() const {
  check(cudaGetLastError(), "a kernel launch");
}

}  // namespace slowdiff::kernels
