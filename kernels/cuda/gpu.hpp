// What the CUDA built-ins need of the runtime. Every call that fails throws.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <span>
#include <vector>

#include "kernels/common/workload.hpp"

namespace slowdiff::kernels {

void check(cudaError_t status, const char* call);

struct FreeOnDevice {
  void operator()(void* data) const { cudaFree(data); }
};
// Not T[], whose elements the host could index.
template <class T>
using DeviceArray = std::unique_ptr<T, FreeOnDevice>;

struct FreeOnHost {
  bool pinned = false;
  void operator()(std::uint8_t* data) const;
};
using HostBuffer = std::unique_ptr<std::uint8_t[], FreeOnHost>;

// The stream that slowdiff times. Making one starts CUDA, or skips the case.
class Gpu {
 public:
  explicit Gpu(Host host);

  cudaStream_t stream() const { return stream_; }

  // Call before allocating: skips a case too large for the device's free memory.
  void need_memory(double bytes) const;

  template <class T>
  DeviceArray<T> allocate(std::size_t count) const {
    return DeviceArray<T>(static_cast<T*>(allocate_bytes(count * sizeof(T))));
  }
  HostBuffer allocate_on_host(std::size_t bytes, bool pinned) const;

  // These two only queue their work. Leave the source alone until the stream has finished.
  void copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind direction) const;
  void zero(void* data, std::size_t bytes) const;

  // Waits for the stream.
  void finish() const;
  void check_launches() const;

  // These two wait for the copy.
  template <class T>
  DeviceArray<T> upload(const std::vector<T>& values) const {
    DeviceArray<T> array = allocate<T>(values.size());
    copy(array.get(), values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
    finish();
    return array;
  }
  template <class T>
  std::vector<T> download(const T* array, std::size_t count) const {
    std::vector<T> values(count);
    copy(values.data(), array, count * sizeof(T), cudaMemcpyDeviceToHost);
    finish();
    return values;
  }

 private:
  void* allocate_bytes(std::size_t bytes) const;

  cudaStream_t stream_;
};

}  // namespace slowdiff::kernels
