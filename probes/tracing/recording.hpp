#pragma once

#include <string>

#include "probes/process/child.hpp"
#include "probes/tracing/spool_reader.hpp"
#include "support/temporary_folder.hpp"

namespace slowdiff {

// The tracing of one process tree, with a temporary folder for its spools.
class TraceRecording {
 public:
  // Whether this build has any tracer.
  static bool possible();

  // Makes NVTX and the CUDA driver load the tracers, in this process and in all that it starts.
  void inject_into(ProcessSpec& process) const;
  // Call it once the tree has ended.
  Recorded read(ProcessEnd root) const;

 private:
  TemporaryFolder folder_{"keep a trace", "slowdiff-trace-"};
};

// Why a recording has no work of the GPU.
std::string why_no_gpu_work(const Recorded& recorded);

}  // namespace slowdiff
