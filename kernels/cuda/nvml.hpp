#pragma once

#include <optional>
#include <string>

namespace slowdiff {

// NVIDIA's management library, which comes with the driver and may be missing from a container.
// Whatever it cannot tell is absent.
class Nvml {
 public:
  // NVML numbers devices otherwise than CUDA does, so they are matched by address.
  explicit Nvml(const char* pci_bus_id);

  std::optional<std::string> driver_version() const;
  std::optional<unsigned> power_limit_watts() const;
  // What holds the clocks back now, such as "the power limit". Idleness does not count.
  std::optional<std::string> throttling() const;

 private:
  template <class... Arguments>
  bool call(const char* name, Arguments... arguments) const;

  void* library_ = nullptr;
  void* device_ = nullptr;
};

}  // namespace slowdiff
