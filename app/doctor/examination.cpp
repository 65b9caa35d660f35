#include "app/doctor/examination.hpp"

#include <linux/perf_event.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "app/device_code/nvidia_tools.hpp"
#include "app/workers/worker_process.hpp"
#include "probes/counts/instruments.hpp"
#include "probes/environment/machine.hpp"
#include "probes/environment/system_files.hpp"
#include "probes/process/installation.hpp"
#include "probes/process/tree.hpp"
#include "scenarios/plan.hpp"

namespace slowdiff {
namespace {

constexpr double worker_timeout_seconds = 60;
constexpr useconds_t watch_microseconds = 400'000;

// Attaches as the syscall probe does: to a descendant that is already running.
int try_ptrace() {
  Pipe link = make_pipe();
  const pid_t child = fork();
  if (child < 0) return errno;
  if (child == 0) {
    link.write.close();
    char unused = 0;
    _exit(static_cast<int>(read(link.read.get(), &unused, 1)));
  }
  const int error = ptrace(PTRACE_SEIZE, child, nullptr, nullptr) == 0 ? 0 : errno;
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
  return error;
}

int try_perf_event(std::uint32_t type, std::uint64_t event) {
  perf_event_attr wanted{};
  wanted.size = sizeof wanted;
  wanted.type = type;
  wanted.config = event;
  wanted.disabled = wanted.exclude_kernel = wanted.exclude_hv = 1;
  const Descriptor counter(static_cast<int>(syscall(SYS_perf_event_open, &wanted, 0, -1, -1, 0)));
  return counter ? 0 : errno;
}

void watch_cpus(Examination& found) {
  const CpuTicks before = cpu_ticks();
  usleep(watch_microseconds);
  const CpuTicks after = cpu_ticks();
  const double all = after.all - before.all;
  if (all <= 0) return;
  const double steal = after.steal - before.steal;
  found.steal_share = steal / all;
  found.busy_share = (all - steal - (after.idle - before.idle)) / all;
}

// Runs one call of a built-in, and gives the reason if that fails.
std::string try_builtin(const std::string& name, Environment& environment) {
  try {
    const CasePlan plan = plan_scenarios({name}, {.settings = {"device=cpu"}}).front();
    WorkerProcess worker(executor_for(plan)->recipe(), worker_timeout_seconds);
    worker.start();
    worker.sample(1, 1, 0);
    worker.finish();
    environment.insert(worker.facts().environment.begin(), worker.facts().environment.end());
    return "";
  } catch (const CaseEnded& ending) {
    return ending.reason;
  }
}

}  // namespace

Examination examine() {
  Examination found{.environment = machine_environment()};
  watch_cpus(found);
  found.ptrace_error = try_ptrace();
  found.perf_error = try_perf_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
  found.hardware_counter_error = try_perf_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
  found.ptrace_scope = first_line("/proc/sys/kernel/yama/ptrace_scope");
  found.perf_event_paranoid = first_line("/proc/sys/kernel/perf_event_paranoid");
  for (const char* module : {"slowdiff-launcher", "shell_watch.so", "heap_watch.so",
                             "python/worker.py", "trace_nvtx.so", "trace_cupti.so"}) {
    if (!find_module(module)) found.missing_modules.emplace_back(module);
  }
  found.kernel_failure = try_builtin("overhead", found.environment);
  found.solver_failure = try_builtin("gesv", found.environment);
  if (const auto instrument = cachegrind())
    found.valgrind = instrument->name.substr(0, instrument->name.find(','));
  for (const char* tool : {"cuobjdump", "nvdisasm"}) {
    if (!find_nvidia_tool(tool)) found.missing_code_tools.emplace_back(tool);
  }
  found.gpu = check_gpu();
  found.environment.merge(found.gpu.environment);
  return found;
}

}  // namespace slowdiff
