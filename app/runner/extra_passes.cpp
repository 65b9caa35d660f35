#include "app/runner/extra_passes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "app/runner/probe_pass.hpp"
#include "app/runner/record.hpp"
#include "app/runner/trace_pass.hpp"
#include "probes/process/probed_process.hpp"

namespace slowdiff {
namespace {

ProbeTarget probe_target(const CasePlan& plan, const Case& measured) {
  const WorkerRecipe recipe = recipe_for(plan);
  const std::uint64_t calls = measured.processes.back().calls_per_sample.value_or(1);
  std::string requests = recipe.requests + encode_message({"start"});
  // A command starts cold every time, and what it left in the page cache is still there.
  if (!recipe.is_launcher) {
    requests += encode_message({"sample", "1", "1", "0"});
    if (calls > 1) requests += encode_message({"sample", std::to_string(calls), "2", "0.01"});
  }
  return {.process = recipe.process,
          .requests = requests,
          .calls_per_region = calls,
          .worker_is_launcher = recipe.is_launcher,
          .is_python = std::holds_alternative<PythonWorkload>(plan.workload),
          .seconds_per_call = measured.seconds->median,
          .timeout_seconds = timeout_of(plan)};
}

// Ids hold slashes and whatever a command line can, so a hash keeps the names apart.
std::string timeline_file_name(const std::string& id, const std::string& label) {
  std::string name = id.substr(0, 150);
  for (char& letter : name) {
    const bool is_safe = std::isalnum(letter & 0xff) != 0 || letter == '-' || letter == '=';
    if (!is_safe) letter = '_';
  }
  if (name != id) name += fmt::format("-{:06x}", std::hash<std::string>()(id) & 0xffffff);
  return name + (label.empty() ? "" : "." + label) + ".json";
}

bool needs_trace(const CasePlan& plan, const PassOptions& options, GpuStatus& gpu,
                 const Case& measured) {
  if (options.trace_dir || !measured.processes.back().launch_samples.empty()) return true;
  // Whether a user's program uses the GPU shows only in a trace.
  return options.explain && !std::holds_alternative<KernelWorkload>(plan.workload) &&
         gpu.get().works();
}

}  // namespace

void GpuStatus::require_for(const CasePlan& plan) {
  if (!asks_for_gpu(plan) || get().works()) return;
  // A user's program brings its own CUDA libraries, and needs none of ours.
  const bool is_built_in = std::holds_alternative<KernelWorkload>(plan.workload);
  if (is_built_in || get().state != "no_toolkit") throw CaseEnded{Status::skipped, get().reason};
}

void run_extra_passes(const CasePlan& plan, const PassOptions& options, GpuStatus& gpu,
                      Case& measured, const std::string& label) {
  const ProbeTarget target = probe_target(plan, measured);
  if (options.explain) {
    const double seconds = std::clamp(plan.budget_seconds.value_or(3) / 5, 0.05, 0.6);
    probe_pass(target, seconds, measured);
  }
  if (needs_trace(plan, options, gpu, measured)) {
    std::optional<std::string> timeline;
    if (options.trace_dir) timeline = *options.trace_dir + "/" + timeline_file_name(plan.id, label);
    trace_pass(target, timeline, measured);
  }
}

}  // namespace slowdiff
