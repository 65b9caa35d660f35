#include "kernels/common/placement.hpp"

#include <sched.h>

#include "kernels/common/posix.hpp"

namespace slowdiff::kernels {
namespace {

// cpu_set_t holds 1024 CPUs, and the kernel refuses a mask smaller than its own.
struct CpuMask {
  cpu_set_t words[8] = {};
};

void pin(int cpu) {
  CpuMask mask;
  CPU_SET_S(cpu, sizeof mask, mask.words);
  checked(sched_setaffinity(0, sizeof mask, mask.words), "sched_setaffinity");
}

std::vector<int> allowed_cpus_besides(int taken) {
  CpuMask mask;
  checked(sched_getaffinity(0, sizeof mask, mask.words), "sched_getaffinity");
  std::vector<int> cpus;
  for (int cpu = 0; cpu < static_cast<int>(8 * sizeof mask); ++cpu) {
    if (cpu != taken && CPU_ISSET_S(cpu, sizeof mask, mask.words)) cpus.push_back(cpu);
  }
  return cpus;
}

}  // namespace

// The CPU that the scheduler has just chosen is the likeliest to be free.
Placement::Placement(Host host, bool together)
    : main_cpu_(checked(sched_getcpu(), "sched_getcpu")) {
  helper_cpus_ = together ? std::vector{main_cpu_} : allowed_cpus_besides(main_cpu_);
  if (helper_cpus_.empty()) throw Skip("placement=apart needs two CPUs, and only one is allowed");
  host->set_environment("placement", together ? "both ends on one CPU" : "ends on separate CPUs");
  host->set_environment("run.cpu", std::to_string(main_cpu_).c_str());
}

void Placement::pin_main() const {
  pin(main_cpu_);
}

void Placement::pin_helper(std::size_t index) const {
  pin(helper_cpus_[index % helper_cpus_.size()]);
}

}  // namespace slowdiff::kernels
