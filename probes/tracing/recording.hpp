#pragma once

#include <string>

#include "probes/process/child.hpp"
#include "probes/tracing/spool_reader.hpp"

namespace slowdiff {

// The tracing of one process tree, with a temporary folder for its spools.
class TraceRecording {
 public:
  // Throws std::system_error if there is nowhere to put the folder.
  TraceRecording();
  TraceRecording(const TraceRecording&) = delete;
  TraceRecording& operator=(const TraceRecording&) = delete;
  ~TraceRecording();

  // Whether this build has any tracer.
  static bool possible();

  // Makes NVTX and the CUDA driver load the tracers, in this process and in all that it starts.
  void inject_into(ProcessSpec& process) const;
  // Call it once the tree has ended.
  Recorded read(ProcessEnd root) const;

 private:
  std::string folder_;
};

// Why a recording has no work of the GPU.
std::string why_no_gpu_work(const Recorded& recorded);

}  // namespace slowdiff
