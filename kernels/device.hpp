#pragma once

#include <cstdint>

namespace slowdiff {

enum class DeviceState : std::uint8_t { ready, no_driver, old_driver, no_device, broken };

// What a worker needs of a GPU. modules/device_cuda.so provides it, so that nothing else links
// CUDA. Calls that can fail return null, or a reason that stays valid until the next call.
class Device {
 public:
  using Describe = void (*)(const char* key, const char* value);

  virtual ~Device() = default;

  // Creates the context, the stream and the events. Sets `reason` unless the result is `ready`.
  virtual DeviceState open(const char** reason) = 0;
  // Gives the environment's "gpu.*" keys.
  virtual void describe(Describe add) = 0;
  virtual void* stream() = 0;

  virtual const char* flush_l2() = 0;
  virtual const char* record_start() = 0;
  virtual const char* record_stop() = 0;
  // Waits for every stream, and reports launch errors too.
  virtual const char* synchronize() = 0;
  // The time between the two events; call after synchronize.
  virtual const char* elapsed(double* seconds) = 0;

  // Why the clocks are held back right now; null if they are not, or if NVML is missing.
  virtual const char* throttling() = 0;
};

}  // namespace slowdiff

// The device lives as long as the process.
extern "C" __attribute__((visibility("default"))) slowdiff::Device* slowdiff_device();
