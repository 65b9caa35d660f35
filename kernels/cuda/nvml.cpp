#include "kernels/cuda/nvml.hpp"

#include <dlfcn.h>

namespace slowdiff {
namespace {

struct Reason {
  unsigned long long bits;
  const char* text;
};

// nvml.h's nvmlClocksEventReason values; not every toolkit has that header.
constexpr Reason reasons[] = {
    {0x04, "the power limit"},
    {0x08, "a hardware slowdown"},
    {0x20 | 0x40, "the temperature"},
    {0x80, "the power supply's brake"},
};

}  // namespace

template <class... Arguments>
bool Nvml::call(const char* name, Arguments... arguments) const {
  void* function = library_ ? dlsym(library_, name) : nullptr;
  return function && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

Nvml::Nvml(const char* pci_bus_id) : library_(dlopen("libnvidia-ml.so.1", RTLD_NOW)) {
  if (!call("nvmlInit_v2")) library_ = nullptr;
  if (!call("nvmlDeviceGetHandleByPciBusId_v2", pci_bus_id, &device_)) device_ = nullptr;
}

std::optional<std::string> Nvml::driver_version() const {
  char text[80] = "";
  if (!call("nvmlSystemGetDriverVersion", text, unsigned{sizeof text})) return {};
  return text;
}

std::optional<unsigned> Nvml::power_limit_watts() const {
  unsigned milliwatts = 0;
  if (!device_ || !call("nvmlDeviceGetPowerManagementLimit", device_, &milliwatts)) return {};
  return milliwatts / 1000;
}

std::optional<std::string> Nvml::throttling() const {
  unsigned long long active = 0;
  // The second name is the deprecated one, which alone exists in older drivers.
  if (!device_ || !(call("nvmlDeviceGetCurrentClocksEventReasons", device_, &active) ||
                    call("nvmlDeviceGetCurrentClocksThrottleReasons", device_, &active))) {
    return {};
  }
  std::string text;
  for (const Reason& reason : reasons) {
    if (active & reason.bits) text.append(text.empty() ? "" : " and ").append(reason.text);
  }
  if (text.empty()) return {};
  return text;
}

}  // namespace slowdiff
