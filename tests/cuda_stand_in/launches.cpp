// What nvcc's generated code calls to register and launch kernels.
#include <dlfcn.h>
#include <unistd.h>

#include <cstring>

#include "tests/cuda_stand_in/context.hpp"
#include "tests/cuda_stand_in/control.hpp"
#include "tests/cuda_stand_in/host_kernel.hpp"

using namespace stand_in;

namespace {

struct Configuration {
  dim3 grid, block;
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};
thread_local Configuration pushed;

// Mangled names by host stub.
auto& registered() {
  static auto* const names = new std::map<const void*, std::string>;
  return *names;
}

struct HostKernels {
  decltype(&stand_in_find_kernel) find = nullptr;
  decltype(&stand_in_run_grid) run = nullptr;
  bool descending = setting("ORDER") == "descending";

  HostKernels() {
    void* library = dlopen(setting("KERNELS").c_str(), RTLD_NOW);
    if (!library) return;
    find = reinterpret_cast<decltype(find)>(dlsym(library, "stand_in_find_kernel"));
    run = reinterpret_cast<decltype(run)>(dlsym(library, "stand_in_run_grid"));
  }
};

cudaError_t launch(const void* stub, void** arguments, const Configuration& configuration) {
  static const HostKernels kernels;
  const auto name = registered().find(stub);
  if (name == registered().end()) return cudaErrorInvalidDeviceFunction;
  const Bind bind = kernels.find ? kernels.find(name->second.c_str()) : nullptr;
  if (!bind) return refuse(name->second + " is not listed in host_kernels.cpp");
  if (configuration.shared_bytes) return refuse("dynamic shared memory is not provided");

  Context& context = Context::get();
  BoundKernel bound = bind(arguments);
  for (const void* pointer : bound.pointers) {
    if (pointer && !context.memory().on_device(pointer) && !context.memory().pinned(pointer)) {
      return refuse(name->second + " was given a pointer that the device cannot read");
    }
  }
  const Geometry geometry{configuration.grid, configuration.block, kernels.descending};
  return context.launch({name->second.c_str(), geometry.grid, geometry.block,
                         [geometry, thread = std::move(bound.thread)] {
                           const char* fault = kernels.run(geometry, thread);
                           if (fault) complain(fault);
                           return fault ? cudaErrorLaunchFailure : cudaSuccess;
                         }},
                        configuration.stream);
}

cudaError_t launch_call(const std::function<cudaError_t()>& body) {
  return Context::get().call("cudaLaunchKernel", CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000,
                             [&] {
                               static const std::uint64_t delay = number_setting("LAUNCH_US", 0);
                               if (delay > 0) usleep(delay);
                               return body();
                             });
}

}  // namespace

extern "C" {

void** __cudaRegisterFatBinary(void*) {
  static void* handle = nullptr;
  return &handle;
}

void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}

char __cudaInitModule(void**) {
  return 1;
}

void __cudaRegisterFunction(void**, const char* stub, char*, const char* name, int, uint3*, uint3*,
                            dim3*, dim3*, int*) {
  registered()[stub] = name;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
  pushed = {grid, block, shared_bytes, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                       void* stream) {
  *grid = pushed.grid;
  *block = pushed.block;
  *shared_bytes = pushed.shared_bytes;
  *static_cast<cudaStream_t*>(stream) = pushed.stream;
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(const void** kernel, const void* stub) {
  *kernel = stub;
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  return launch_call([&] { return launch(stub, arguments, {grid, block, shared_bytes, stream}); });
}

cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                               size_t shared_bytes, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

// For tests of tracing, which need no nvcc: launches a kernel that only takes its time.
cudaError_t cudaStandInLaunchWith(const char* name, unsigned microseconds, cudaStream_t stream,
                                  unsigned grid, unsigned block, unsigned registers,
                                  unsigned shared_bytes, unsigned local_bytes) {
  return launch_call([&] {
    const std::string& kept = *new std::string(name);
    return Context::get().launch(
        {kept.c_str(), grid, block, {}, microseconds, {registers, shared_bytes, local_bytes}},
        stream);
  });
}

cudaError_t cudaStandInLaunch(const char* name, unsigned microseconds, cudaStream_t stream) {
  return cudaStandInLaunchWith(name, microseconds, stream, 1, 1, 0, 0, 0);
}

}  // extern "C"
