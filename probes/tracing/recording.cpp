#include "probes/tracing/recording.hpp"

#include "probes/process/installation.hpp"
#include "probes/tracing/spool/record.hpp"

namespace slowdiff {
namespace {

constexpr const char* nvtx_module = "trace_nvtx.so";
constexpr const char* cupti_module = "trace_cupti.so";

}  // namespace

bool TraceRecording::possible() {
  return find_module(nvtx_module) || find_module(cupti_module);
}

void TraceRecording::inject_into(ProcessSpec& process) const {
  process.env[spool_folder_variable] = folder_.path();
  if (const auto path = find_module(nvtx_module)) process.env["NVTX_INJECTION64_PATH"] = *path;
  if (const auto path = find_module(cupti_module)) process.env["CUDA_INJECTION64_PATH"] = *path;
}

Recorded TraceRecording::read(ProcessEnd root) const {
  return read_spools(folder_.path(), root);
}

std::string why_no_gpu_work(const Recorded& recorded) {
  if (recorded.used_cuda) {
    return recorded.trace.incomplete.empty() ? "CUDA was started, but ran no kernel or copy"
                                             : recorded.trace.incomplete.front();
  }
  if (!find_module(cupti_module)) {
    return "this slowdiff was built without CUPTI; rebuild it with a CUDA toolkit that has it";
  }
  return "no process started CUDA with the tracer loaded";
}

}  // namespace slowdiff
