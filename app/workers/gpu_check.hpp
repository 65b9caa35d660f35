#pragma once

#include <string>

#include "reports/model/environment.hpp"

namespace slowdiff {

struct GpuCheck {
  // "ready", "no_toolkit", "no_driver", "old_driver", "no_device" or "broken"
  std::string state;
  std::string reason;       // unless ready
  Environment environment;  // the "gpu.*" keys, if ready

  bool works() const { return state == "ready"; }
};

// Opens the GPU in a worker, so that slowdiff itself never loads CUDA.
GpuCheck check_gpu();

}  // namespace slowdiff
