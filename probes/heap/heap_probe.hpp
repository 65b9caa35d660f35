#pragma once

#include <vector>

#include "probes/process/probed_process.hpp"
#include "support/temporary_folder.hpp"

namespace slowdiff {

// Watches what one run of a workload takes from malloc and mmap, in all of its processes.
class HeapProbe {
 public:
  enum class Samples { nothing, bytes, calls };

  // Prepares `target`.
  HeapProbe(ProbeTarget& target, Samples samples);

  // The rest is for when it has run. False for a program that is linked statically.
  bool saw_the_workload() const;
  // Not counted where bytes are sampled.
  double allocation_count() const;

  // In the process with the highest: what was live at its peak. In all: what each call has left
  // behind, where there were enough to tell.
  std::vector<PlacedStack> bytes(const std::vector<Region>& regions) const;
  // Per call.
  std::vector<PlacedStack> calls(const std::vector<Region>& regions) const;

 private:
  std::vector<std::string> files_ending_in(const char* ending) const;

  TemporaryFolder folder_{"watch allocations"};
  Descriptor library_;
  std::string working_folder_, harness_prefix_;
};

}  // namespace slowdiff
