#include "app/passes/probe_pass.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "probes/environment/libraries.hpp"
#include "probes/stacks/node.hpp"
#include "probes/stacks/python_packages.hpp"
#include "probes/stacks/python_probe.hpp"
#include "probes/stacks/source_paths.hpp"
#include "probes/stacks/stack_probe.hpp"
#include "probes/syscalls/opened_files.hpp"
#include "probes/syscalls/syscall_probe.hpp"

namespace slowdiff {
namespace {

constexpr double least_waiting_share = 0.05;
constexpr const char* too_brief = "a run of under 25 ms ends before py-spy has found it";

// Four digits are more than a probe can tell, and keep reports short.
void round_off(double& value) {
  value = std::strtod(fmt::format("{:.4g}", value).c_str(), nullptr);
}

void round_times(Profile& profile) {
  for (Figures* figures : {&profile.kernel_seconds, &profile.waiting_seconds, &profile.blocks,
                           &profile.page_faults, &profile.totals, &profile.extensions}) {
    for (auto& [name, value] : *figures) round_off(value);
  }
  for (auto* stacks : {&profile.stacks, &profile.python_stacks}) {
    for (SampledStack& stack : *stacks) round_off(stack.seconds);
  }
  for (Site& site : profile.sites) round_off(site.amount);
}

// Its files still say what a longer run of the other side is to be compared with.
void note_brief_python(const ProbeTarget& target, Profile& profile) {
  const auto files = files_opened_by([&] {
    ProbedProcess process(target, {.seconds = 0});
    process.child().release();
    process.finish();
  });
  PythonPackages packages;
  for (const std::string& file : files.value_or(std::vector<std::string>())) {
    const std::string source = source_of_bytecode(file);
    if (!source.ends_with(".py") || is_system_source(source)) continue;
    profile.python_files.insert(source);
    packages.key_of(source);
  }
  profile.packages = packages.versions();
  profile.python_sample_seconds = target.seconds_per_call / 4;
}

void note_python(const std::set<std::string>& code_files, Profile& profile) {
  profile.python = python_among(code_files);
  const auto note = [&](const std::string& path) {
    if (const auto folder = site_folder_of(path)) profile.site_folders.insert(*folder);
  };
  std::ranges::for_each(code_files, note);
  std::ranges::for_each(profile.python_files, note);
  for (const PlacedStack& stack : profile.placed) {
    for (const PlacedFrame& frame : stack.frames) note(frame.path);
  }
}

}  // namespace

void probe_pass(ProbeTarget target, double seconds, Case& measured) {
  Profile profile;
  const auto sample_python = [&](Spent spent) {
    return probe_python(target, python_seconds(seconds), spent, profile);
  };
  // Where py-spy cannot, a worker of Python's samples itself, without lines.
  const bool is_python_worker = !target.worker.sampler_request.empty();
  std::string python_failure = is_python_worker ? sample_python(Spent::python) : "";
  if (python_failure.empty()) target.worker.sampler_request.clear();

  // Counts hardly vary from call to call.
  ProbeResult syscalls = probe_syscalls(target, seconds / 2, profile);
  const bool starts_afresh = target.worker.scope == Scope::children;
  target.runs_node = starts_afresh && runs_node(syscalls.code_files);
  ProbeResult stacks = probe_stacks(target, seconds, profile);

  std::set<std::string> code_files = stacks.code_files;
  code_files.insert(syscalls.code_files.begin(), syscalls.code_files.end());
  for (const pid_t server : target.servers) {
    for (std::string& file : mapped_code_files(server)) code_files.insert(std::move(file));
  }
  const bool is_python_command =
      target.worker.scope != Scope::whole_tree && !python_among(code_files).empty();
  const bool is_brief =
      starts_afresh && target.seconds_per_call < shortest_sampled_seconds && target.servers.empty();
  if (is_python_command) python_failure = is_brief ? too_brief : sample_python(Spent::python);
  if (is_python_command && starts_afresh && profile.python_stacks.empty() &&
      target.seconds_per_call < 4 * shortest_sampled_seconds) {
    note_brief_python(target, profile);
  }
  if (!python_failure.empty()) {
    measured.unavailable["python_stacks"] = "Python's lines were not sampled: " + python_failure;
  } else if ((is_python_worker || is_python_command) &&
             total(profile.waiting_seconds) > least_waiting_share * target.seconds_per_call) {
    sample_python(Spent::python_wall);
  }
  note_python(code_files, profile);
  if (is_python_worker) profile.packages.clear();  // its environment has them all
  record_probes(std::move(profile), std::move(stacks), std::move(syscalls), measured);
}

void record_probes(Profile profile, ProbeResult stacks, ProbeResult syscalls, Case& measured) {
  if (!stacks.unavailable.empty()) measured.unavailable["stacks"] = stacks.unavailable;
  if (!syscalls.unavailable.empty()) measured.unavailable["syscalls"] = syscalls.unavailable;
  if (profile.syscalls_counted == "all") measured.counters["syscalls"] = total(profile.syscalls);
  stacks.code_files.merge(syscalls.code_files);
  measured.environment.merge(
      describe_libraries({stacks.code_files.begin(), stacks.code_files.end()}));
  if (profile.sample_seconds || profile.python_sample_seconds ||
      !profile.syscalls_counted.empty() || !profile.waiting_seconds.empty()) {
    profile.placed = merged(std::move(profile.placed));
    profile.sites = sites_of(profile.placed);
    round_times(profile);
    measured.profile = std::move(profile);
  }
}

}  // namespace slowdiff
