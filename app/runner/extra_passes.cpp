#include "app/runner/extra_passes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "app/runner/benchmark_probe.hpp"
#include "app/runner/benchmark_process.hpp"
#include "app/runner/probe_pass.hpp"
#include "app/runner/record.hpp"
#include "app/runner/trace_pass.hpp"

namespace slowdiff {
namespace {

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
  if (options.trace_dir || options.times_kernels ||
      !measured.processes.back().launch_samples.empty())
    return true;
  // Whether a user's program uses the GPU shows only in a trace.
  return options.explain && executor_for(plan)->is_users_code() && gpu.get().works();
}

}  // namespace

void GpuStatus::require_for(const CasePlan& plan) {
  if (!asks_for_gpu(plan) || get().works()) return;
  const bool lacks_only_our_modules = get().state == "no_toolkit";
  if (lacks_only_our_modules && executor_for(plan)->is_users_code()) return;
  throw CaseEnded{Status::skipped, get().reason};
}

void run_extra_passes(const CasePlan& plan, const PassOptions& options, GpuStatus& gpu,
                      const Hooks& hooks, Case& measured, const std::string& label, double pace) {
  const Suite* suite = suite_of(plan);
  const auto driven = suite != nullptr ? suite->traits().driven : SuiteTraits::Driven::as_worker;
  if (driven == SuiteTraits::Driven::as_a_whole || !measured.seconds) {
    if (options.explain)
      measured.unavailable["stacks"] =
          "this harness cannot be told to run one benchmark alone, for a probe to watch";
    return;
  }
  const double seconds = std::clamp(plan.budget_seconds.value_or(3) / 5, 0.05, 0.6);
  std::optional<std::string> timeline;
  if (options.trace_dir) timeline = *options.trace_dir + "/" + timeline_file_name(plan.id, label);

  if (driven == SuiteTraits::Driven::by_flags) {
    pace = std::max(pace, measured.seconds->median);
    const bool is_gpu_time = !measured.processes.back().gpu_samples.empty();
    if (options.explain && !is_gpu_time) probe_benchmark(plan, seconds, pace, measured);
    if ((options.explain && is_gpu_time) || needs_trace(plan, options, gpu, measured)) {
      trace_benchmark(plan, pace, timeline, measured);
    }
    return;
  }
  const ProbeTarget target{
      .worker = executor_for(plan)->recipe(),
      .calls_per_region = measured.processes.back().calls_per_sample.value_or(1),
      .seconds_per_call = measured.seconds->median,
      .timeout_seconds = timeout_of(plan),
      .folder = plan.cwd,
      .servers = hooks.servers_of(plan)};
  if (options.explain) probe_pass(target, seconds, measured);
  if (needs_trace(plan, options, gpu, measured)) trace_pass(target, timeline, measured);
}

}  // namespace slowdiff
