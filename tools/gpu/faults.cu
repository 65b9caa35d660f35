// A plugin that launches the kernel of one planted fault. faults.json lists them.
#include <slowdiff/plugin.h>

#include <string>

#include "faults.cuh"

namespace faults {
namespace {

struct State {
  const slowdiff_host* host;
  cudaStream_t stream;
  std::string fault;
  unsigned rounds;
  float* in = nullptr;
  float* out = nullptr;

  int status(cudaError_t error) const {
    return error == cudaSuccess ? SLOWDIFF_OK : host->fail(cudaGetErrorString(error));
  }

  void launch(void (*kernel)(const float*, float*), unsigned threads) const {
    kernel<<<threads / block_threads, block_threads, 0, stream>>>(in, out);
  }

  void negate_in_parts(unsigned count, unsigned parts, bool waits) const {
    for (unsigned part = 0, size = count / parts; part < parts; ++part) {
      negate<<<size / 4 / block_threads, block_threads, 0, stream>>>(in + part * size,
                                                                     out + part * size, size);
      if (waits) cudaStreamSynchronize(stream);
    }
  }

  void call() const {
    if (fault == "work") spin<<<1, 32, 0, stream>>>(out, faulty ? 2 * rounds : rounds);
    if (fault == "stride") launch(gather, elements);
    if (fault == "banks") launch(look_up, elements / 8);
    if (fault == "spills") launch(filter, elements / 16);
    if (fault == "doubles") launch(exponentials, elements);
    if (fault == "divergence") launch(uneven, elements / 4);
    if (fault == "atomics") launch(tally, elements / 8);
    if (fault == "occupancy")
      negate<<<elements / 256, 64, faulty ? 40 << 10 : 0, stream>>>(in, out, elements);
    if (fault == "grid")
      negate<<<faulty ? 16 : 8192, block_threads, 0, stream>>>(in, out, elements);
    if (fault == "waits") negate_in_parts(elements, 16, faulty);
    if (fault == "launches") negate_in_parts(elements / 4, faulty ? 128 : 1, false);
  }
};

int setup(const slowdiff_host* host, void** opaque) {
  const auto stream = static_cast<cudaStream_t>(host->cuda_stream());
  if (stream == nullptr) return SLOWDIFF_SKIPPED;
  auto* state = new State{host, stream, host->text("fault"),
                          static_cast<unsigned>(host->number("rounds", 1000))};
  *opaque = state;
  const std::size_t bytes = (state->fault == "work" ? 32 : elements) * sizeof(float);
  cudaError_t error = cudaMalloc(&state->in, bytes);
  if (!error) error = cudaMalloc(&state->out, bytes);
  if (!error) error = cudaMemsetAsync(state->in, 0, bytes, stream);
  return state->status(error);
}

int run(void* opaque, std::uint64_t calls) {
  const State& state = *static_cast<State*>(opaque);
  for (; calls != 0; --calls) state.call();
  return state.status(cudaGetLastError());
}

void teardown(void* opaque) {
  const auto* state = static_cast<State*>(opaque);
  cudaFree(state->in);
  cudaFree(state->out);
  delete state;
}

}  // namespace
}  // namespace faults

const slowdiff_workload* slowdiff_plugin(const char*) {
  static const slowdiff_workload workload{.version = SLOWDIFF_PLUGIN_VERSION,
                                          .setup = faults::setup,
                                          .run = faults::run,
                                          .teardown = faults::teardown};
  return &workload;
}
