#include "app/runner/probe_pass.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "probes/environment/libraries.hpp"
#include "probes/stacks/stack_probe.hpp"
#include "probes/syscalls/syscall_probe.hpp"

namespace slowdiff {
namespace {

// Four digits are more than a probe can tell, and keep reports short.
void round_off(double& value) {
  value = std::strtod(fmt::format("{:.4g}", value).c_str(), nullptr);
}

void round_times(Profile& profile) {
  for (Figures* figures : {&profile.kernel_seconds, &profile.waiting_seconds, &profile.blocks,
                           &profile.page_faults, &profile.totals}) {
    for (auto& [name, value] : *figures) round_off(value);
  }
  for (auto* stacks : {&profile.stacks, &profile.python_stacks}) {
    for (SampledStack& stack : *stacks) round_off(stack.seconds);
  }
}

}  // namespace

void probe_pass(const ProbeTarget& target, double seconds, Case& measured) {
  Profile profile;
  ProbeResult stacks = probe_stacks(target, seconds, profile);
  // Counts hardly vary from call to call.
  ProbeResult syscalls = probe_syscalls(target, seconds / 2, profile);
  record_probes(std::move(profile), std::move(stacks), std::move(syscalls), measured);
}

void record_probes(Profile profile, ProbeResult stacks, ProbeResult syscalls, Case& measured) {
  if (!stacks.unavailable.empty()) measured.unavailable["stacks"] = stacks.unavailable;
  if (!syscalls.unavailable.empty()) measured.unavailable["syscalls"] = syscalls.unavailable;
  if (profile.syscalls_counted == "all") {
    double& all = measured.counters["syscalls"] = 0;
    for (const auto& [name, count] : profile.syscalls) all += count;
  }
  stacks.code_files.merge(syscalls.code_files);
  measured.environment.merge(
      describe_libraries({stacks.code_files.begin(), stacks.code_files.end()}));
  if (profile.sample_seconds || profile.python_sample_seconds ||
      !profile.syscalls_counted.empty() || !profile.waiting_seconds.empty()) {
    round_times(profile);
    measured.profile = std::move(profile);
  }
}

}  // namespace slowdiff
