#include "app/doctor/checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "probes/environment/system_files.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr double busy_warning_share = 0.15;
constexpr double steal_warning_share = 0.02;
constexpr const char* reinstall = "Build or install slowdiff again.";

std::string fact(const Examination& found, const std::string& key) {
  const auto entry = found.environment.find(key);
  return entry == found.environment.end() ? "" : entry->second;
}

bool lacks(const Examination& found, const char* module) {
  return std::count(found.missing_modules.begin(), found.missing_modules.end(), module) > 0;
}

Check modules(const Examination& found) {
  if (!found.kernel_failure.empty()) {
    return {"modules", Health::unavailable, found.kernel_failure, reinstall};
  }
  for (const char* module : {"slowdiff-launcher", "shell_watch.so", "python/worker.py"}) {
    if (!lacks(found, module)) continue;
    return {"modules", Health::unavailable, fmt::format("{} is missing", module), reinstall};
  }
  return {"modules", Health::ok, "the workers are there, and a built-in kernel ran"};
}

Check blas(const Examination& found) {
  if (!found.solver_failure.empty()) {
    return {"blas", Health::unavailable, found.solver_failure,
            "gesv needs OpenBLAS and LAPACKE (Debian: libopenblas0, liblapacke)."};
  }
  const std::string kernel = fact(found, "blas.kernel");
  const std::string simd = fact(found, "cpu.simd");
  Check check{"blas", Health::ok,
              fmt::format("{}, {} kernel", fact(found, "blas.library"), kernel)};
  // OpenBLAS also falls back on these when it does not know a CPU.
  for (const char* old : {"Katmai", "Prescott", "Core2", "Penryn", "Nehalem", "Barcelona"}) {
    if (kernel != old || !simd.starts_with("AVX")) continue;
    check.health = Health::warning;
    check.detail += fmt::format(", which leaves this CPU's {} unused", simd);
    check.remedy = fact(found, "env.OPENBLAS_CORETYPE").empty()
                       ? "Upgrade OpenBLAS, or choose a kernel, as in OPENBLAS_CORETYPE=Haswell."
                       : "Unset OPENBLAS_CORETYPE.";
  }
  return check;
}

Check gpu(const Examination& found) {
  if (found.gpu.works()) {
    return {"gpu", Health::ok,
            fmt::format("{}, driver {}", fact(found, "gpu.name"), fact(found, "gpu.driver"))};
  }
  const Environment remedies{
      {"no_toolkit",
       "For the wheel, install its extra [cu12] or [cu13]. Else install the CUDA toolkit and "
       "build slowdiff again, or put the lib64 of the one that built it on LD_LIBRARY_PATH."},
      {"no_driver",
       "Install NVIDIA's driver, or give the container a GPU (docker run --gpus all)."},
      {"old_driver", "Upgrade the driver, or build slowdiff with an older toolkit."},
      {"no_device", "Check nvidia-smi and CUDA_VISIBLE_DEVICES; under Slurm, ask for --gpus=1."}};
  const auto remedy = remedies.find(found.gpu.state);
  return {"gpu", Health::unavailable, found.gpu.reason,
          remedy != remedies.end() ? remedy->second
                                   : "Check that nvidia-smi works and shows free memory."};
}

Check tracing(const Examination& found) {
  if (lacks(found, "trace_nvtx.so") || lacks(found, "trace_cupti.so")) {
    return {"tracing", Health::unavailable,
            lacks(found, "trace_nvtx.so") ? "built without NVTX" : "built without CUPTI",
            "Build slowdiff with a CUDA toolkit that has CUPTI and NVTX."};
  }
  return {"tracing", Health::ok,
          found.gpu.works() ? "the CUPTI and NVTX modules are there"
                            : "NVTX ranges only, as CUPTI needs a GPU"};
}

Check kernel_code(const Examination& found) {
  if (found.missing_code_tools.empty())
    return {"kernel_code", Health::ok, "cuobjdump and nvdisasm can read CUDA binaries"};
  return {"kernel_code", Health::unavailable,
          "no " + join(found.missing_code_tools, " or ") + ", so a kernel's line cannot be named",
          "Install the wheel's extra [cubin], or the CUDA toolkit."};
}

Check syscalls(const Examination& found) {
  if (found.ptrace_error == 0) return {"ptrace", Health::ok, "system calls can be counted by name"};
  const bool by_yama = leading_number(found.ptrace_scope).value_or(0) > 1;
  return {"ptrace", Health::unavailable,
          fmt::format("{}; findings will not count system calls by name",
                      std::strerror(found.ptrace_error)),
          by_yama ? "sudo sysctl kernel.yama.ptrace_scope=1"
                  : "In a container, allow it: docker run --cap-add SYS_PTRACE"};
}

Check perf_events(const Examination& found) {
  if (found.perf_error == 0) return {"perf_events", Health::ok, "stacks can be sampled"};
  const bool by_sysctl = leading_number(found.perf_event_paranoid).value_or(0) > 2;
  return {
      "perf_events", Health::unavailable,
      fmt::format("{}; findings will not name native functions", std::strerror(found.perf_error)),
      by_sysctl ? "sudo sysctl kernel.perf_event_paranoid=2. For a container, do that on its host, "
                  "and add --cap-add PERFMON to docker run"
                : "In a container, allow them: docker run --cap-add PERFMON"};
}

Check hardware_counters(const Examination& found) {
  const char* name = "perf_counters";
  if (found.hardware_counter_error == 0) return {name, Health::ok, "instructions can be counted"};
  if (found.perf_error != 0) return {name, Health::unavailable, "they need perf events"};
  return {name, Health::unavailable, "no hardware counters; verdicts do not need them",
          fact(found, "cpu.virtual").empty() ? "" : "Give this virtual machine a virtual PMU."};
}

Check counting(const Examination& found) {
  if (!found.valgrind.empty()) return {"valgrind", Health::ok, found.valgrind};
  return {"valgrind", Health::unavailable,
          found.hardware_counter_error == 0 ? "--metric instructions will name no line"
                                            : "--metric instructions needs it",
          "sudo apt install valgrind, or micromamba install -c conda-forge valgrind"};
}

Check governor(const Examination& found) {
  const std::string governors = fact(found, "cpu.governor");
  if (governors.empty()) return {"governor", Health::unknown, "not visible from here"};
  if (governors == "performance") return {"governor", Health::ok, governors};
  return {"governor", Health::warning, governors + ": the CPU's speed follows its load",
          "sudo cpupower frequency-set -g performance"};
}

// A feature that adds noise while it is on.
Check feature(const char* name, const std::string& state, const char* harm, const char* remedy) {
  if (state.empty()) return {name, Health::unknown, "not visible from here"};
  if (state == "off") return {name, Health::ok, state};
  return {name, Health::warning, fmt::format("on: {}", harm), remedy};
}

Check load(const Examination& found) {
  if (!found.busy_share) return {"load", Health::unknown, "/proc/stat cannot be read"};
  const std::string detail = fmt::format("other work uses {:.0f}% of the CPUs; load average {}",
                                         *found.busy_share * 100, fact(found, "run.load_average"));
  if (*found.busy_share < busy_warning_share) return {"load", Health::ok, detail};
  return {"load", Health::warning, detail,
          "Stop it, or compare with `slowdiff ab`, whose pairs share the noise."};
}

Check steal(const Examination& found) {
  if (!found.steal_share) return {"steal", Health::unknown, "/proc/stat cannot be read"};
  if (*found.steal_share == 0) return {"steal", Health::ok, "none seen"};
  const std::string detail =
      fmt::format("the hypervisor took {:.1f}% of the time", *found.steal_share * 100);
  if (*found.steal_share < steal_warning_share) return {"steal", Health::ok, detail};
  return {"steal", Health::warning, detail, "Use dedicated CPUs, or compare with `slowdiff ab`."};
}

Check quota(const Examination& found) {
  const std::string cpus = fact(found, "cpu.quota");
  if (cpus.empty()) return {"cpu_quota", Health::ok, "none"};
  const std::string count = fact(found, "cpu.count");
  const std::string detail = fmt::format("{} of {} CPUs", cpus, count);
  if (leading_number(cpus) >= leading_number(count)) return {"cpu_quota", Health::ok, detail};
  return {"cpu_quota", Health::warning, detail + ": work that uses more is paused in bursts",
          "Give the cgroup whole CPUs instead: docker run --cpuset-cpus, not --cpus."};
}

Check aslr(const Examination& found) {
  const std::string state = fact(found, "os.aslr");
  if (state.empty()) return {"aslr", Health::unknown, "not visible from here"};
  if (state == "on") return {"aslr", Health::ok, "on: fresh processes average over layouts"};
  return {"aslr", Health::warning, "off: one lucky layout can pass for a change",
          "sudo sysctl kernel.randomize_va_space=2"};
}

Check huge_pages(const Examination& found) {
  const std::string mode = fact(found, "memory.huge_pages");
  if (mode.empty()) return {"huge_pages", Health::unknown, "not visible from here"};
  if (mode != "always") return {"huge_pages", Health::ok, mode};
  return {"huge_pages", Health::warning, "always: times vary with how fragmented memory is",
          "Write madvise to /sys/kernel/mm/transparent_hugepage/enabled, unless production has "
          "always too."};
}

Check memory(const Examination& found) {
  const std::string available = fact(found, "run.available_memory");
  if (available.empty()) return {"memory", Health::unknown, "/proc/meminfo cannot be read"};
  const std::string limit = fact(found, "memory.limit");
  return {"memory", Health::ok,
          available + " available" + (limit.empty() ? "" : ", under a cgroup limit of " + limit)};
}

}  // namespace

std::vector<Check> ability_checks(const Examination& found) {
  return {modules(found),           blas(found),        memory(found),   gpu(found),
          tracing(found),           kernel_code(found), syscalls(found), perf_events(found),
          hardware_counters(found), counting(found)};
}

std::vector<Check> noise_checks(const Examination& found) {
  return {load(found),
          steal(found),
          quota(found),
          governor(found),
          feature("turbo", fact(found, "cpu.turbo"), "the CPU's speed follows its temperature",
                  "In /sys/devices/system/cpu, write 1 to intel_pstate/no_turbo or 0 to "
                  "cpufreq/boost."),
          feature("smt", fact(found, "cpu.smt"), "a busy sibling thread slows a core down",
                  "Write off to /sys/devices/system/cpu/smt/control."),
          aslr(found),
          huge_pages(found)};
}

}  // namespace slowdiff
