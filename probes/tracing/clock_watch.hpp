#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "probes/tracing/spool_reader.hpp"

namespace slowdiff {

// Follows the GPUs' clocks from outside a traced process, through NVIDIA's management library.
class ClockWatch {
 public:
  ClockWatch();

  void read();
  // Forgets the devices that did no work. Returns whether the clocks of the others are known.
  bool keep(const std::vector<WorkingDevice>& working);
  // By the readings in that time, and the nearest on either side of it.
  bool was_throttled(std::uint64_t from_ns, std::uint64_t to_ns) const;

 private:
  struct Reading {
    std::uint64_t time_ns = 0;
    unsigned megahertz = 0;
    bool is_set_by_user = false;
  };
  struct Device {
    void* handle = nullptr;
    std::string uuid;
    double default_megahertz = 0;
    std::vector<Reading> readings;
  };

  std::vector<Device> devices_;
};

}  // namespace slowdiff
