#pragma once

#include <string>
#include <vector>

#include "probes/process/probed_process.hpp"
#include "support/temporary_folder.hpp"

namespace slowdiff {

// Has PyTorch record which lines make its tensors on a GPU.
class GpuHeapProbe {
 public:
  // Prepares `target`.
  explicit GpuHeapProbe(ProbeTarget& target);

  // Once it has run: what was live at the peak, in the process with the highest. Throws InputError.
  std::vector<PlacedStack> bytes() const;

 private:
  TemporaryFolder folder_{"watch tensors"};
  std::string working_folder_;
};

}  // namespace slowdiff
