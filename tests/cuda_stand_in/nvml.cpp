// The few NVML calls that slowdiff makes. The toolkit need not hold nvml.h.
#include <cstdio>
#include <string_view>

#include "tests/cuda_stand_in/control.hpp"

namespace {

constexpr int invalid_argument = 2, not_found = 6, unknown_error = 999;
int the_device;

}  // namespace

extern "C" {

int nvmlInit_v2() {
  return stand_in::begin_call(__func__, unknown_error);
}

int nvmlSystemGetDriverVersion(char* text, unsigned size) {
  std::snprintf(text, size, "stand-in");
  return stand_in::begin_call(__func__, unknown_error);
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* bus_id, void** device) {
  if (std::string_view(bus_id) != "0000:3B:00.0") return not_found;
  *device = &the_device;
  return stand_in::begin_call(__func__, unknown_error);
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = 1;
  return stand_in::begin_call(__func__, unknown_error);
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** device) {
  *device = &the_device;
  return index == 0 ? 0 : invalid_argument;
}

int nvmlDeviceGetUUID(void* device, char* text, unsigned size) {
  std::snprintf(text, size, "GPU-30313233-3435-3637-3839-616263646566");
  return device == &the_device ? 0 : invalid_argument;
}

int nvmlDeviceGetClockInfo(void* device, int clock, unsigned* megahertz) {
  constexpr int sm_clock = 1;
  *megahertz = stand_in::clock_now().megahertz;
  return device == &the_device && clock == sm_clock ? 0 : invalid_argument;
}

int nvmlDeviceGetPowerManagementLimit(void* device, unsigned* milliwatts) {
  if (device != &the_device) return invalid_argument;
  *milliwatts = 1000;
  return stand_in::begin_call(__func__, unknown_error);
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void* device, unsigned long long* reasons) {
  if (device != &the_device) return invalid_argument;
  *reasons = stand_in::clock_now().reasons;
  return stand_in::begin_call(__func__, unknown_error);
}

}  // extern "C"
