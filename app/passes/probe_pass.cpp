#include "app/passes/probe_pass.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "app/passes/operator_probe.hpp"
#include "probes/environment/libraries.hpp"
#include "probes/stacks/node.hpp"
#include "probes/stacks/python_packages.hpp"
#include "probes/stacks/python_probe.hpp"
#include "probes/stacks/source_paths.hpp"
#include "probes/stacks/stack_probe.hpp"
#include "probes/syscalls/opened_files.hpp"
#include "probes/syscalls/syscall_probe.hpp"
#include "reports/stats/metric.hpp"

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

bool has_loaded_pytorch(const Profile& profile) {
  return std::ranges::any_of(profile.placed, [](const PlacedStack& stack) {
    return std::ranges::any_of(stack.frames, [](const PlacedFrame& frame) {
      return frame.place.file.starts_with("torch/");
    });
  });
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

ProbePass::ProbePass(ProbeTarget target, double seconds, const std::optional<ProbeLead>& lead,
                     Case& measured)
    : target_(std::move(target)),
      seconds_(seconds),
      is_led_(lead.has_value()),
      is_python_worker_(!target_.worker.sampler_request.empty()),
      measured_(measured) {
  if (lead && !lead->python.empty()) code_files_.insert(lead->python);
  left_ = {Probe::syscalls, Probe::stacks};
  if (lead && lead->is_user_time) std::ranges::reverse(left_);
  // Any other workload shows only in those whether it runs Python.
  left_.insert(runs_python() ? left_.begin() : left_.end(), Probe::python);
  const bool waits_lead = lead && !lead->is_user_time && runs_python();
  left_.insert(waits_lead ? left_.begin() + 1 : left_.end(), Probe::python_waits);
}

bool ProbePass::advance() {
  while (!left_.empty()) {
    take(left_.front());
    left_.pop_front();
    if (is_led_) break;
  }
  record();
  return !left_.empty();
}

void ProbePass::take(Probe probe) {
  if (probe == Probe::python && runs_python()) take_python();
  if (probe == Probe::python_waits && has_sampled_python_ && waits()) {
    probe_python(target_, python_seconds(seconds_), Spent::python_wall, profile_);
  }
  // Counts hardly vary from call to call.
  if (probe == Probe::syscalls) syscalls_ = probe_syscalls(target_, seconds_ / 2, profile_);
  if (probe == Probe::stacks) {
    target_.runs_node = target_.worker.scope == Scope::children && runs_node(code_files_);
    stacks_ = probe_stacks(target_, seconds_, profile_);
  }
  for (const ProbeResult* seen : {&syscalls_, &stacks_}) {
    code_files_.insert(seen->code_files.begin(), seen->code_files.end());
  }
  for (const pid_t server : target_.servers) {
    for (std::string& file : mapped_code_files(server)) code_files_.insert(std::move(file));
  }
}

void ProbePass::take_python() {
  const bool starts_afresh = target_.worker.scope == Scope::children;
  const bool is_brief = starts_afresh && target_.seconds_per_call < shortest_sampled_seconds &&
                        target_.servers.empty();
  const OperatorProbe operators;
  const ProbeTarget recording = operators.asked_to_record(target_, seconds_);
  // A test that says how often it may run has no calls to spare.
  const bool records_first = !starts_afresh && !measured_.named_by_harness;
  const std::string failure = is_brief
                                  ? too_brief
                                  : probe_python(records_first ? recording : target_,
                                                 python_seconds(seconds_), Spent::python, profile_);
  if (starts_afresh && profile_.python_stacks.empty() &&
      target_.seconds_per_call < 4 * shortest_sampled_seconds) {
    note_brief_python(target_, profile_);
  }
  if (starts_afresh && has_loaded_pytorch(profile_)) {
    ProbedProcess process(recording, {.seconds = 0});
    process.child().release();
    process.finish();
  }
  operators.add_to(measured_);
  has_sampled_python_ = failure.empty();
  // Where py-spy cannot, a worker of Python's samples itself, without lines.
  if (has_sampled_python_) {
    target_.worker.sampler_request.clear();
  } else {
    measured_.unavailable["python_stacks"] = "Python's lines were not sampled: " + failure;
  }
}

bool ProbePass::runs_python() const {
  return is_python_worker_ ||
         (target_.worker.scope != Scope::whole_tree && !python_among(code_files_).empty());
}

bool ProbePass::waits() const {
  const double least = least_waiting_share * target_.seconds_per_call;
  if (std::ranges::count(left_, Probe::syscalls) == 0)
    return total(profile_.waiting_seconds) > least;
  const std::optional<Estimate> cpu = estimate(measured_, "cpu");
  return cpu && target_.seconds_per_call - cpu->median > least;
}

void ProbePass::record() const {
  Profile profile = profile_;
  note_python(code_files_, profile);
  if (is_python_worker_) profile.packages.clear();  // its environment has them all
  record_probes(std::move(profile), stacks_, syscalls_, measured_);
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
