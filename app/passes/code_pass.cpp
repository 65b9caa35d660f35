#include "app/passes/code_pass.hpp"

#include <filesystem>

#include "probes/environment/libraries.hpp"
#include "probes/process/clock.hpp"
#include "probes/process/tree.hpp"

namespace slowdiff {

std::set<std::string> code_pass(ProbeTarget target, const std::string& triton_cache) {
  // Starting CUDA takes far longer than this, so no process that does is missed.
  constexpr double look_period_seconds = 0.01, seconds = 0.1;
  target.set_variable("TRITON_CACHE_DIR", triton_cache);
  target.calls_before = 0;
  ProbedProcess process(target, {.seconds = seconds});
  process.child().release();
  std::set<std::string> files;
  const double deadline = monotonic_seconds() + target.timeout_seconds + seconds;
  do {
    for (const pid_t pid : descendants_of(process.child().keeper_pid())) {
      for (std::string& file : mapped_code_files(pid)) files.insert(std::move(file));
    }
  } while (!process.child().wait(look_period_seconds) && monotonic_seconds() < deadline);
  // The files of half a run could lack the very one that differs.
  if (!process.child().wait(0) || !process.finish().failure.empty()) return {};
  for (const pid_t server : target.servers) {
    for (std::string& file : mapped_code_files(server)) files.insert(std::move(file));
  }
  std::error_code ignored;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(triton_cache, ignored)) {
    if (entry.path().extension() == ".cubin") files.insert(entry.path());
  }
  return files;
}

}  // namespace slowdiff
