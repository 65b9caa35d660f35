// The CUDA runtime's devices, errors, streams and events.
#include <dlfcn.h>

#include <cstdio>
#include <ctime>

#include "tests/cuda_stand_in/context.hpp"
#include "tests/cuda_stand_in/control.hpp"

using namespace stand_in;

namespace {

constexpr int l2_bytes = 123 * 1024;  // odd enough to recognise in a trace

struct Event {
  bool timed = true;
  std::optional<Stream> stream;  // set once recorded
  int pending = 0;
  double milliseconds = 0;
};

Context& context() {
  return Context::get();
}

auto& events() {
  static auto* const live = new std::map<cudaEvent_t, std::shared_ptr<Event>>;
  return *live;
}

std::shared_ptr<Event> find_event(cudaEvent_t handle) {
  const auto found = events().find(handle);
  return found == events().end() ? nullptr : found->second;
}

double monotonic_milliseconds() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e3 + time.tv_nsec * 1e-6;
}

cudaError_t wait_for(std::optional<Stream> stream, CUpti_ActivitySynchronizationType type) {
  const std::uint64_t began = activity::now();
  const cudaError_t status = context().drain(stream);
  activity::synchronization(
      context().origin(stream.value_or(Stream{.id = CUPTI_SYNCHRONIZATION_INVALID_VALUE})), type,
      began);
  return status;
}

// The real runtime knows its errors without a driver.
const char* real_text(const char* function, cudaError_t error) {
  void* runtime = dlopen(REAL_CUDART, RTLD_NOW);
  return reinterpret_cast<const char* (*)(cudaError_t)>(dlsym(runtime, function))(error);
}

template <class T>
cudaError_t answer(const char* name, T* result, T value, CUpti_CallbackId id = 0) {
  return context().call(name, id, [&] { return *result = value, cudaSuccess; });
}

}  // namespace

cudaError_t cudaDriverGetVersion(int* version) {
  const std::string driver = setting("DRIVER");
  *version = driver == "absent" ? 0 : driver == "old" ? 11040 : CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return answer(__func__, version, CUDART_VERSION);
}

cudaError_t cudaGetDeviceCount(int* count) {
  return answer(__func__, count, 1, CUPTI_RUNTIME_TRACE_CBID_cudaGetDeviceCount_v3020);
}

cudaError_t cudaGetDevice(int* device) {
  return answer(__func__, device, 0, CUPTI_RUNTIME_TRACE_CBID_cudaGetDevice_v3020);
}

cudaError_t cudaSetDevice(int device) {
  return context().call(__func__, 0, [&] { return device ? cudaErrorInvalidDevice : cudaSuccess; });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return context().call("cudaGetDeviceProperties", 0, [&] {
    *properties = {};
    std::snprintf(properties->name, sizeof properties->name, "%s", device_name);
    properties->major = 9;
    properties->totalGlobalMem = context().memory().total_bytes();
    properties->multiProcessorCount = multiprocessors;
    properties->l2CacheSize = l2_bytes;
    return device ? cudaErrorInvalidDevice : cudaSuccess;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  switch (attribute) {
    case cudaDevAttrL2CacheSize:
      return answer(__func__, value, l2_bytes);
    case cudaDevAttrMultiProcessorCount:
      return answer(__func__, value, int{multiprocessors});
    default:
      return refuse("attribute " + std::to_string(attribute) + " is not provided");
  }
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int) {
  return context().call(__func__, 0,
                        [&] { return std::snprintf(text, size, "0000:3B:00.0"), cudaSuccess; });
}

const char* cudaGetErrorName(cudaError_t error) {
  return real_text(__func__, error);
}

const char* cudaGetErrorString(cudaError_t error) {
  return real_text(__func__, error);
}

cudaError_t cudaGetLastError() {
  return context().take_last_error(true);
}

cudaError_t cudaPeekAtLastError() {
  return context().take_last_error(false);
}

cudaError_t cudaDeviceSynchronize() {
  return context().call(__func__, CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020, [] {
    return wait_for({}, CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE);
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return context().call("cudaStreamCreate", CUPTI_RUNTIME_TRACE_CBID_cudaStreamCreate_v3020, [&] {
    *stream = context().create_stream(!(flags & cudaStreamNonBlocking));
    return cudaSuccess;
  });
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return context().call(__func__, 0, [&] {
    return context().destroy_stream(stream) ? cudaSuccess : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return context().call(__func__, CUPTI_RUNTIME_TRACE_CBID_cudaStreamSynchronize_v3020, [&] {
    const auto stream = context().find_stream(handle);
    if (!stream) return cudaErrorInvalidResourceHandle;
    return wait_for(stream, CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE);
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* handle, unsigned flags) {
  return context().call("cudaEventCreate", 0, [&] {
    const auto event = std::make_shared<Event>(Event{.timed = !(flags & cudaEventDisableTiming)});
    *handle = reinterpret_cast<cudaEvent_t>(event.get());
    events()[*handle] = event;
    return cudaSuccess;
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* handle) {
  return cudaEventCreateWithFlags(handle, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t handle) {
  return context().call(__func__, 0, [&] {
    return events().erase(handle) ? cudaSuccess : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t cudaEventRecord(cudaEvent_t handle, cudaStream_t stream_handle) {
  return context().call(__func__, CUPTI_RUNTIME_TRACE_CBID_cudaEventRecord_v3020, [&] {
    const auto event = find_event(handle);
    const auto stream = context().find_stream(stream_handle);
    if (!event || !stream) return cudaErrorInvalidResourceHandle;
    event->stream = stream;
    ++event->pending;
    context().enqueue(*stream, [event] {
      event->milliseconds = monotonic_milliseconds();
      --event->pending;
      return cudaSuccess;
    });
    return cudaSuccess;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t handle) {
  return context().call(__func__, CUPTI_RUNTIME_TRACE_CBID_cudaEventSynchronize_v3020, [&] {
    const auto event = find_event(handle);
    if (!event) return cudaErrorInvalidResourceHandle;
    if (event->pending == 0) return cudaSuccess;
    return wait_for(event->stream, CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE);
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t from, cudaEvent_t to) {
  return context().call("cudaEventElapsedTime", 0, [&] {
    const auto start = find_event(from), stop = find_event(to);
    const auto usable = [](const auto& event) { return event && event->timed && event->stream; };
    if (!usable(start) || !usable(stop)) return cudaErrorInvalidResourceHandle;
    if (start->pending || stop->pending) return cudaErrorNotReady;
    *milliseconds = static_cast<float>(stop->milliseconds - start->milliseconds);
    return cudaSuccess;
  });
}
