#include "probes/syscalls/syscall_probe.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <cstring>
#include <thread>

#include "probes/syscalls/tracer.hpp"
#include "support/descriptor.hpp"

namespace slowdiff {
namespace {

// A traced call costs tens of microseconds, so this is some 50,000 to 100,000 of them.
constexpr double most_overhead_seconds = 2;

std::string why_forbidden(int error) {
  const std::string scope = read_file("/proc/sys/kernel/yama/ptrace_scope").value_or("0");
  return fmt::format(
      "ptrace is forbidden ({}), so only reads, writes and waits were seen; {}",
      std::strerror(error),
      std::atoi(scope.c_str()) > 1
          ? "allow it with `sysctl kernel.yama.ptrace_scope=1`"
          : "allow it with `docker run --cap-add SYS_PTRACE`, and run under no debugger");
}

// LeakSanitizer needs ptrace itself, and fails a program that is traced already.
void turn_off_leak_checks(ProcessSpec& process) {
  const char* inherited = std::getenv("LSAN_OPTIONS");
  const auto place = process.env.try_emplace("LSAN_OPTIONS", inherited ? inherited : "").first;
  place->second += ":detect_leaks=0";
}

// The tracer has a thread of its own: there, waiting for any child means waiting for a tracee.
class TracerThread {
 public:
  TracerThread(Child& child, Scope scope, double seconds)
      : child_(child), thread_([this, scope, seconds] {
          error_ = seize_worker(child_.pid());
          seized_.write.close();
          if (error_ == 0) tree_ = follow_tree(child_.pid(), scope, seconds);
        }) {
    read_to_end(seized_.read.get());
  }
  ~TracerThread() { finish(); }

  int error() const { return error_; }

  TracedTree& finish() {
    child_.kill_tree();
    if (thread_.joinable()) thread_.join();
    return tree_;
  }

 private:
  Child& child_;
  Pipe seized_ = make_pipe();
  int error_ = 0;
  TracedTree tree_;
  std::thread thread_;
};

ProbeResult trace(ProbeTarget target, double seconds, Profile& profile) {
  turn_off_leak_checks(target.worker.process);
  const double region_seconds =
      target.seconds_per_call * static_cast<double>(target.calls_per_region);
  const double tracing_seconds = seconds + most_overhead_seconds + 2 * region_seconds;
  target.timeout_seconds += tracing_seconds;
  ProbedProcess process(target, {.seconds = seconds});
  TracerThread tracer(process.child(), target.worker.scope, tracing_seconds);
  if (tracer.error() != 0) return {.unavailable = why_forbidden(tracer.error())};
  process.child().release();
  const ProbeOutcome outcome = process.finish();
  TracedTree& tree = tracer.finish();

  if (!outcome.failure.empty() || outcome.regions.empty()) {
    return {.unavailable = fmt::format(
                "the traced run failed ({}); a setuid program or a debugger cannot be traced",
                outcome.failure)};
  }
  if (tree.log.threads[0].calls.empty()) {
    return {.unavailable = "only reads, writes and waits were seen: naming all needs Linux 5.3"};
  }
  tree.log.stacks = tree.stacks.named(target.worker.harness_prefix);
  summarise_calls(tree.log, outcome.regions, profile);
  ProbeResult pass{.code_files = std::move(tree.code_files)};
  if (profile.syscalls_counted == "cut_short") {
    pass.unavailable =
        "too many to trace them all, so counts are lower bounds; try a smaller input";
  }
  return pass;
}

}  // namespace

ProbeResult probe_syscalls(const ProbeTarget& target, double seconds, Profile& profile) {
  ProbeResult pass = trace(target, seconds, profile);
  if (profile.syscalls_counted.empty()) watch_proc(target, seconds, profile);
  return pass;
}

}  // namespace slowdiff
