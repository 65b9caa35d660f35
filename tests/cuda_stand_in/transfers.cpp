// The CUDA runtime's allocations, copies and fills.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "tests/cuda_stand_in/context.hpp"

using namespace stand_in;

namespace {

Context& context() {
  return Context::get();
}

Memory& memory() {
  return context().memory();
}

CUpti_ActivityMemoryKind kind_of(const void* pointer, std::size_t bytes) {
  if (memory().on_device(pointer)) return CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
  return memory().pinned(pointer, bytes) ? CUPTI_ACTIVITY_MEMORY_KIND_PINNED
                                         : CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
}

bool lies_on(bool device, const void* pointer, std::size_t bytes) {
  return device ? memory().on_device(pointer, bytes) : pointer && !memory().on_device(pointer);
}

// Pageable memory too is read only when the copy executes, which the runtime's documentation
// allows though drivers seldom do it.
cudaError_t queue_copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind direction,
                       cudaStream_t handle) {
  const auto stream = context().find_stream(handle);
  if (!stream) return cudaErrorInvalidResourceHandle;
  if (bytes == 0) return cudaSuccess;
  const bool reads_device = direction != cudaMemcpyHostToDevice;
  const bool writes_device = direction != cudaMemcpyDeviceToHost;
  if (direction == cudaMemcpyHostToHost || direction == cudaMemcpyDefault) {
    return refuse("a copy must name its direction");
  }
  if (!lies_on(reads_device, from, bytes))
    return refuse("a copy's source is not where it is said to be");
  if (!lies_on(writes_device, to, bytes))
    return refuse("a copy's target is not where it is said to be");

  const auto kind = !reads_device    ? CUPTI_ACTIVITY_MEMCPY_KIND_HTOD
                    : !writes_device ? CUPTI_ACTIVITY_MEMCPY_KIND_DTOH
                                     : CUPTI_ACTIVITY_MEMCPY_KIND_DTOD;
  const std::string head(static_cast<const char*>(from), reads_device ? 0 : std::min(bytes, 64UL));
  const auto work = [=] {
    if (std::memcmp(head.data(), from, head.size()) != 0) {
      return refuse("the host changed the source of a copy that had not finished");
    }
    std::memcpy(to, from, bytes);
    return cudaSuccess;
  };
  context().enqueue(*stream, work,
                    activity::copy(context().origin(*stream), kind, kind_of(from, bytes),
                                   kind_of(to, bytes), bytes));
  return cudaSuccess;
}

cudaError_t queue_fill(void* target, int value, std::size_t bytes, cudaStream_t handle) {
  const auto stream = context().find_stream(handle);
  if (!stream) return cudaErrorInvalidResourceHandle;
  if (!memory().on_device(target, bytes)) return refuse("a memset lies outside device memory");
  context().enqueue(
      *stream, [=] { return std::memset(target, value, bytes), cudaSuccess; },
      activity::fill(context().origin(*stream), value, bytes));
  return cudaSuccess;
}

}  // namespace

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return context().call(__func__, 0, [&] {
    *free = memory().free_bytes();
    *total = memory().total_bytes();
    return cudaSuccess;
  });
}

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return context().call(__func__, CUPTI_RUNTIME_TRACE_CBID_cudaMalloc_v3020, [&] {
    *pointer = bytes ? memory().allocate(bytes) : nullptr;
    return *pointer || !bytes ? cudaSuccess : cudaErrorMemoryAllocation;
  });
}

cudaError_t cudaFree(void* pointer) {
  return context().call(__func__, CUPTI_RUNTIME_TRACE_CBID_cudaFree_v3020, [&] {
    if (!pointer) return cudaSuccess;
    const cudaError_t status = context().drain();
    return memory().release(pointer) ? status : refuse("cudaFree of no allocation");
  });
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return context().call(__func__, CUPTI_RUNTIME_TRACE_CBID_cudaMallocHost_v3020, [&] {
    if (posix_memalign(pointer, 4096, bytes) != 0) return cudaErrorMemoryAllocation;
    memory().pin(*pointer, bytes);
    return cudaSuccess;
  });
}

cudaError_t cudaFreeHost(void* pointer) {
  return context().call(__func__, CUPTI_RUNTIME_TRACE_CBID_cudaFreeHost_v3020, [&] {
    const cudaError_t status = context().drain();
    if (pointer && !memory().unpin(pointer)) return refuse("cudaFreeHost of no allocation");
    std::free(pointer);
    return status;
  });
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned) {
  return context().call(__func__, CUPTI_RUNTIME_TRACE_CBID_cudaHostRegister_v4000, [&] {
    if (!lies_on(false, pointer, bytes) || !bytes) return refuse("only host memory can be pinned");
    return memory().pin(pointer, bytes) ? cudaSuccess : cudaErrorHostMemoryAlreadyRegistered;
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return context().call(__func__, CUPTI_RUNTIME_TRACE_CBID_cudaHostUnregister_v4000, [&] {
    return memory().unpin(pointer) ? cudaSuccess : cudaErrorHostMemoryNotRegistered;
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind direction,
                            cudaStream_t stream) {
  return context().call(__func__, CUPTI_RUNTIME_TRACE_CBID_cudaMemcpyAsync_v3020,
                        [&] { return queue_copy(to, from, bytes, direction, stream); });
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind direction) {
  return context().call(__func__, CUPTI_RUNTIME_TRACE_CBID_cudaMemcpy_v3020, [&] {
    const cudaError_t status = queue_copy(to, from, bytes, direction, nullptr);
    if (status || direction == cudaMemcpyDeviceToDevice) return status;
    return context().drain(context().find_stream(nullptr));
  });
}

cudaError_t cudaMemsetAsync(void* target, int value, size_t bytes, cudaStream_t stream) {
  return context().call(__func__, CUPTI_RUNTIME_TRACE_CBID_cudaMemsetAsync_v3020,
                        [&] { return queue_fill(target, value, bytes, stream); });
}

cudaError_t cudaMemset(void* target, int value, size_t bytes) {
  return context().call(__func__, CUPTI_RUNTIME_TRACE_CBID_cudaMemset_v3020,
                        [&] { return queue_fill(target, value, bytes, nullptr); });
}
