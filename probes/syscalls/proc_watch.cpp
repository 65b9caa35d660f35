#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "probes/process/clock.hpp"
#include "probes/process/interrupt.hpp"
#include "probes/process/tree.hpp"
#include "probes/syscalls/proc_files.hpp"
#include "probes/syscalls/syscall_kinds.hpp"
#include "probes/syscalls/syscall_probe.hpp"
#include "support/descriptor.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr double look_seconds = 0.001;

// One look at the tree.
struct Look {
  std::uint64_t time_ns = 0;
  std::optional<IoCounts> io;
  std::string waiting_in;  // empty if a thread was running
};

// Absent for a thread that runs. Where its call may not be read, the kernel's function stands in.
std::optional<SyscallKind> blocking_call(pid_t thread) {
  const std::string call = read_file(thread_file(thread, "syscall")).value_or("");
  if (!call.empty()) {
    if (std::isdigit(static_cast<unsigned char>(call[0])) == 0) return std::nullopt;
    return syscall_kind(std::strtoull(call.c_str(), nullptr, 10));
  }
  const std::string function = read_file(thread_file(thread, "wchan")).value_or("");
  if (function.size() <= 1) return std::nullopt;
  if (contains(function, "nanosleep")) return SyscallKind{"nanosleep", Waits::by_itself};
  if (contains(function, "futex")) return SyscallKind{"futex", Waits::for_thread};
  return SyscallKind{function, function == "do_wait" ? Waits::for_process : Waits::for_data};
}

// A process's counts include those of the children that it has reaped.
std::optional<IoCounts> io_of(pid_t worker, const std::vector<pid_t>& descendants) {
  const auto read = [](pid_t id) { return read_io_counts("/proc/" + std::to_string(id) + "/io"); };
  std::optional<IoCounts> sum = read(worker);
  for (const pid_t process : descendants) {
    const std::optional<IoCounts> own = read(process);
    if (!sum || !own) return std::nullopt;
    sum->reads += own->reads;
    sum->writes += own->writes;
  }
  return sum;
}

Look look_at(pid_t worker, Scope scope) {
  Look seen{.time_ns = monotonic_ns()};
  std::vector<pid_t> processes = descendants_of(worker);
  seen.io = io_of(worker, processes);
  if (scope == Scope::whole_tree) processes.insert(processes.begin(), worker);
  std::optional<SyscallKind> best;
  for (const pid_t process : processes) {
    for (const pid_t thread : threads_of(process)) {
      const std::optional<SyscallKind> call = blocking_call(thread);
      if (!call) return seen;
      // The first thread that waits for no other of the tree is the likeliest to hold it up.
      if (!best || (best->waits >= Waits::for_thread && call->waits < best->waits)) best = call;
    }
  }
  if (best) seen.waiting_in = best->name;
  return seen;
}

// How many calls were made by then, counting a region's in proportion.
double calls_until(const std::vector<Region>& regions, std::uint64_t time_ns) {
  double calls = 0;
  for (const Region& region : regions) {
    const auto passed = std::clamp(time_ns, region.begin_ns, region.end_ns) - region.begin_ns;
    calls += static_cast<double>(region.calls) * static_cast<double>(passed) /
             static_cast<double>(std::max<std::uint64_t>(region.end_ns - region.begin_ns, 1));
  }
  return calls;
}

void add_io(std::vector<Look> looks, const std::vector<Region>& regions, Profile& profile) {
  std::erase_if(looks,
                [&](const Look& look) { return !look.io || look.time_ns > regions.back().end_ns; });
  if (looks.empty()) return;
  const Look& first = looks.front();
  const Look& last = looks.back();
  const double calls = calls_until(regions, last.time_ns) - calls_until(regions, first.time_ns);
  if (calls <= 0) return;
  const double marks = 2 / static_cast<double>(regions[0].calls);
  profile.syscalls["read"] = std::max(0.0, (last.io->reads - first.io->reads) / calls);
  profile.syscalls["write"] = std::max(0.0, (last.io->writes - first.io->writes) / calls - marks);
  profile.syscalls_counted = "reads_and_writes";
}

void add_waits(const std::vector<Look>& looks, const std::vector<Region>& regions,
               Profile& profile) {
  const double calls = calls_until(regions, UINT64_MAX);
  auto region = regions.begin();
  for (std::size_t i = 1; i < looks.size(); ++i) {
    const Look& look = looks[i];
    while (region != regions.end() && region->end_ns < look.time_ns) ++region;
    if (region == regions.end()) return;
    if (look.waiting_in.empty() || look.time_ns < region->begin_ns) continue;
    profile.waiting_seconds[look.waiting_in] +=
        static_cast<double>(look.time_ns - looks[i - 1].time_ns) * 1e-9 / calls;
  }
}

}  // namespace

void watch_proc(const ProbeTarget& target, double seconds, Profile& profile) {
  ProbedProcess process(target, {.seconds = seconds});
  const pid_t worker = process.child().pid();
  process.child().release();
  const double deadline = monotonic_seconds() + target.timeout_seconds + seconds;
  std::vector<Look> looks;
  while (wait_readable({process.child().exit_descriptor()}, look_seconds) < 0) {
    if (monotonic_seconds() > deadline) return;
    if (!looks.empty() || process.has_begun())
      looks.push_back(look_at(worker, target.worker.scope));
  }
  const ProbeOutcome outcome = process.finish();
  if (!outcome.failure.empty() || outcome.regions.empty()) return;
  add_io(looks, outcome.regions, profile);
  add_waits(looks, outcome.regions, profile);
}

}  // namespace slowdiff
