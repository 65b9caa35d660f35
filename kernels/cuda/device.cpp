#include "kernels/device.hpp"

#include <cstdlib>

#include "kernels/cuda/errors.hpp"
#include "kernels/cuda/nvml.hpp"

namespace slowdiff {
namespace {

// The first of CUDA_VISIBLE_DEVICES.
constexpr int device_index = 0;

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

// 0 where there is no driver.
int driver_version() {
  int version = 0;
  return cudaDriverGetVersion(&version) == cudaSuccess ? version : 0;
}

class CudaDevice : public Device {
 public:
  DeviceState open(const char** reason) override {
    DeviceState state = find_device();
    if (state == DeviceState::ready && create_context()) state = DeviceState::broken;
    if (state != DeviceState::ready) *reason = reason_.c_str();
    return state;
  }

  void describe(Describe add) override {
    const auto add_number = [add](const char* key, auto number) {
      add(key, std::to_string(number).c_str());
    };
    if (cudaDeviceProp card{}; cudaGetDeviceProperties(&card, device_index) == cudaSuccess) {
      add("gpu.name", card.name);
      add("gpu.compute_capability", version_text(card.major * 1000 + card.minor * 10).c_str());
      add("gpu.ecc", card.ECCEnabled ? "on" : "off");
      add_number("gpu.multiprocessors", card.multiProcessorCount);
      add_number("gpu.memory_bytes", card.totalGlobalMem);
      add_number("gpu.l2_bytes", card.l2CacheSize);
    }
    const std::string driver_cuda = version_text(driver_version());
    add("gpu.driver", nvml().driver_version().value_or("for CUDA " + driver_cuda).c_str());
    add("gpu.driver_cuda", driver_cuda.c_str());
    if (int version = 0; cudaRuntimeGetVersion(&version) == cudaSuccess) {
      add("gpu.runtime", version_text(version).c_str());
    }
    if (const auto watts = nvml().power_limit_watts()) add_number("gpu.power_limit_watts", *watts);
    // Lazy loading, the default, moves the loading of each kernel into its first launch.
    const char* loading = std::getenv("CUDA_MODULE_LOADING");
    add("gpu.module_loading", loading ? loading : "default");
    // A query that failed above is not the workload's launch error.
    cudaGetLastError();
  }

  void* stream() override { return stream_; }

  // Writing a buffer of the cache's size evicts what was there.
  const char* flush_l2() override {
    if (!l2_buffer_) {
      if (failure(cudaDeviceGetAttribute(&l2_bytes_, cudaDevAttrL2CacheSize, device_index),
                  "cudaDeviceGetAttribute") ||
          failure(cudaMalloc(&l2_buffer_, l2_bytes_), "cudaMalloc for flush_l2")) {
        return reason_.c_str();
      }
    }
    return failure(cudaMemsetAsync(l2_buffer_, 0, l2_bytes_, stream_), "cudaMemsetAsync");
  }

  const char* record_start() override { return record(start_); }
  const char* record_stop() override { return record(stop_); }

  const char* synchronize() override {
    if (failure(cudaDeviceSynchronize(), "cudaDeviceSynchronize")) return reason_.c_str();
    return failure(cudaGetLastError(), "a launch or other CUDA call");
  }

  const char* elapsed(double* seconds) override {
    float milliseconds = 0;
    const cudaError_t status = cudaEventElapsedTime(&milliseconds, start_, stop_);
    *seconds = milliseconds * 1e-3;
    return failure(status, "cudaEventElapsedTime");
  }

  const char* throttling() override {
    reason_ = nvml().throttling().value_or("");
    return reason_.empty() ? nullptr : reason_.c_str();
  }

 private:
  const char* failure(cudaError_t status, const char* call) {
    if (status == cudaSuccess) return nullptr;
    reason_ = describe_cuda_error(status, call);
    return reason_.c_str();
  }

  const char* record(cudaEvent_t event) {
    return failure(cudaEventRecord(event, stream_), "cudaEventRecord");
  }

  DeviceState find_device() {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaSuccess && count > 0) return DeviceState::ready;

    // The runtime gives one error for a missing driver and for an old one.
    if (status == cudaErrorStubLibrary ||
        (status == cudaErrorInsufficientDriver && driver_version() == 0)) {
      reason_ = "no NVIDIA driver is installed";
      return DeviceState::no_driver;
    }
    if (status == cudaErrorInsufficientDriver) {
      reason_ = "the NVIDIA driver is too old: it supports CUDA " + version_text(driver_version()) +
                " and this build needs " + std::to_string(CUDART_VERSION / 1000) + ".0";
      return DeviceState::old_driver;
    }
    if (status == cudaSuccess || status == cudaErrorNoDevice) {
      reason_ = "the NVIDIA driver finds no device";
      if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES")) {
        reason_ += std::string(" with CUDA_VISIBLE_DEVICES=\"") + visible + "\"";
      }
      return DeviceState::no_device;
    }
    failure(status, "cudaGetDeviceCount");
    return DeviceState::broken;
  }

  // The stream is a blocking one, so its events also enclose work on the default stream.
  const char* create_context() {
    if (stream_) return nullptr;
    const bool failed = failure(cudaSetDevice(device_index), "cudaSetDevice") ||
                        failure(cudaFree(nullptr), "creating the CUDA context") ||
                        failure(cudaEventCreate(&start_), "cudaEventCreate") ||
                        failure(cudaEventCreate(&stop_), "cudaEventCreate") ||
                        failure(cudaStreamCreate(&stream_), "cudaStreamCreate");
    return failed ? reason_.c_str() : nullptr;
  }

  // Loaded at first need, so that it does not count in the time of the context.
  const Nvml& nvml() {
    if (!nvml_) {
      char bus_id[32] = "";
      if (cudaDeviceGetPCIBusId(bus_id, sizeof bus_id, device_index) != cudaSuccess) {
        cudaGetLastError();
      }
      nvml_.emplace(bus_id);
    }
    return *nvml_;
  }

  cudaStream_t stream_ = nullptr;
  cudaEvent_t start_ = nullptr, stop_ = nullptr;
  void* l2_buffer_ = nullptr;
  int l2_bytes_ = 0;
  std::optional<Nvml> nvml_;
  std::string reason_;
};

}  // namespace
}  // namespace slowdiff

slowdiff::Device* slowdiff_device() {
  static slowdiff::CudaDevice device;
  return &device;
}
