#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "reports/trace/trace.hpp"

namespace slowdiff {

struct WorkingDevice {
  std::string uuid;  // as NVML spells it
  double default_megahertz = 0;
};

struct Recorded {
  Trace trace;
  std::vector<WorkingDevice> working_devices;
  bool used_nvtx = false;
  bool used_cuda = false;
  std::string tracer_fault;  // why the GPU tracer could not do its work, as with a second client
  std::uint64_t open_range_count = 0;  // ranges that were closed where their process ended
};

// When the process that we started was seen to end, which a crash leaves no record of.
struct ProcessEnd {
  pid_t pid = 0;
  std::uint64_t time_ns = 0;
};

// Joins all the spools in `folder`, whose writers must have ended.
Recorded read_spools(const std::string& folder, ProcessEnd root);

}  // namespace slowdiff
