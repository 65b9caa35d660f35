// A suite of the real nvbench. FACTOR lengthens one of its states.

#include <cstdlib>
#include <nvbench/nvbench.cuh>

__global__ void wait_for_cycles(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

void waits(nvbench::state& state) {
  const char* factor = state.get_string("Kind") == "changed" ? std::getenv("FACTOR") : nullptr;
  const long long cycles = state.get_int64("Cycles") * (factor != nullptr ? std::atoi(factor) : 1);
  state.exec([cycles](nvbench::launch& launch) {
    wait_for_cycles<<<1, 1, 0, launch.get_stream()>>>(cycles);
  });
}

NVBENCH_BENCH(waits)
    .add_string_axis("Kind", {"steady", "changed"})
    .add_int64_power_of_two_axis("Cycles", {18});
NVBENCH_MAIN
