#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "probes/tracing/spool_reader.hpp"

namespace slowdiff {

struct ClockReading {
  std::int64_t time_ns = 0;
  unsigned megahertz = 0;
  std::uint64_t reasons = 0;  // NVML's mask of what holds the clock down
};

// The lowest clock at which power or temperature held the GPU during `work`, if they did. Work
// that falls between two readings goes by both. A low clock alone says nothing: the GPU may have
// been idle, or its clock locked.
std::optional<unsigned> throttled_megahertz(std::span<const ClockReading> readings,
                                            TimeInterval work);

struct ThrottledClock {
  double megahertz = 0, default_megahertz = 0;
};

// Follows the GPUs' clocks from outside a traced process, through NVIDIA's management library.
class ClockWatch {
 public:
  ClockWatch();

  void read();
  // Forgets the devices that did no work. Returns whether the clocks of the others are known.
  bool keep(const std::vector<WorkingDevice>& working);
  std::optional<ThrottledClock> throttling(TimeInterval work) const;

 private:
  struct Device {
    void* handle = nullptr;
    std::string uuid;
    double default_megahertz = 0;
    std::vector<ClockReading> readings;
  };

  std::vector<Device> devices_;
};

}  // namespace slowdiff
