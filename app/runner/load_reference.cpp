#include "app/runner/load_reference.hpp"

#include <sched.h>

#include <algorithm>
#include <future>
#include <vector>

#include "probes/process/clock.hpp"

namespace slowdiff {
namespace {

template <typename Work>
double cpu_seconds_of(Work work) {
  const std::uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
  work();
  return static_cast<double>(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) / 1e9;
}

}  // namespace

double measure_load() {
  constexpr double seconds = 0.012;  // some time slices
  constexpr std::size_t most_cpus = 4;
  // Each thread is bound to a CPU, or for so short a time they might share one.
  const auto load_on = [](int cpu) {
    const double start = monotonic_seconds();
    cpu_set_t one{};
    CPU_SET(cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
    const double used = cpu_seconds_of([=] {
      while (monotonic_seconds() < start + seconds) {
      }
    });
    return (monotonic_seconds() - start) / std::max(used, seconds / 20);
  };
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  // Our own CPU is taken last, since new threads start on it.
  const int own = std::max(sched_getcpu(), 0);
  std::vector<std::future<double>> loads;
  for (int step = 1; step <= CPU_SETSIZE; ++step) {
    const int cpu = (own + step) % CPU_SETSIZE;
    if (cpu != own && (!CPU_ISSET(cpu, &allowed) || loads.size() + 1 >= most_cpus)) continue;
    loads.push_back(std::async(std::launch::async, load_on, cpu));
  }
  double total = 0;
  for (std::future<double>& load : loads) total += load.get();
  return total / static_cast<double>(loads.size());
}

}  // namespace slowdiff
