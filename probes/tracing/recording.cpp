#include "probes/tracing/recording.hpp"

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "probes/process/installation.hpp"
#include "probes/tracing/spool/record.hpp"

namespace slowdiff {
namespace {

constexpr const char* nvtx_module = "trace_nvtx.so";
constexpr const char* cupti_module = "trace_cupti.so";

}  // namespace

TraceRecording::TraceRecording() {
  const char* chosen = std::getenv("TMPDIR");
  // The traced program may change its working directory.
  const std::string parent = std::filesystem::absolute(chosen && *chosen ? chosen : "/tmp");
  folder_ = parent + "/slowdiff-trace-XXXXXX";
  if (!mkdtemp(folder_.data())) {
    throw std::system_error(errno, std::generic_category(),
                            "set TMPDIR to a writable folder: cannot keep a trace in " + parent);
  }
}

TraceRecording::~TraceRecording() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

bool TraceRecording::possible() {
  return find_module(nvtx_module) || find_module(cupti_module);
}

void TraceRecording::inject_into(ProcessSpec& process) const {
  process.env[spool_folder_variable] = folder_;
  if (const auto path = find_module(nvtx_module)) process.env["NVTX_INJECTION64_PATH"] = *path;
  if (const auto path = find_module(cupti_module)) process.env["CUDA_INJECTION64_PATH"] = *path;
}

Recorded TraceRecording::read(ProcessEnd root) const {
  return read_spools(folder_, root);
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
