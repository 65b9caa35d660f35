// A CUDA kernel as a slowdiff workload. README.md says how to build and run it.
#include <slowdiff/plugin.h>

#include <vector>

#include "saxpy.cuh"

namespace {

constexpr float a = 2;

struct State {
  const slowdiff_host* host;
  cudaStream_t stream;
  std::uint64_t count;
  unsigned block;
  float* x = nullptr;
  float* y = nullptr;

  std::size_t bytes() const { return count * sizeof(float); }
  int status(cudaError_t error) const {
    return error == cudaSuccess ? SLOWDIFF_OK : host->fail(cudaGetErrorString(error));
  }
};

float x_at(std::uint64_t index) {
  return static_cast<float>(index % 1000);
}

int setup(const slowdiff_host* host, void** opaque) {
  // Asking for the stream is what makes this a GPU workload.
  const auto stream = static_cast<cudaStream_t>(host->cuda_stream());
  if (stream == nullptr) return SLOWDIFF_SKIPPED;

  auto* state = new State{host, stream, static_cast<std::uint64_t>(host->number("count", 1000)),
                          static_cast<unsigned>(host->number("block", 256))};
  *opaque = state;
  if (state->block == 0) return host->fail("block must be at least 1");
  if (const int refused = host->need_memory(state->bytes())) return refused;
  host->set_work("bytes", 3.0 * state->bytes());

  std::vector<float> x(state->count);
  for (std::uint64_t i = 0; i < x.size(); ++i) x[i] = x_at(i);
  cudaError_t error = cudaMalloc(&state->x, state->bytes());
  if (!error) error = cudaMalloc(&state->y, state->bytes());
  if (!error) error = cudaMemcpy(state->x, x.data(), state->bytes(), cudaMemcpyHostToDevice);
  return state->status(error);
}

// The kernel changes y, so each sample starts from zeros again. This is not timed.
int reset(void* opaque, std::uint64_t) {
  const State& state = *static_cast<State*>(opaque);
  return state.status(cudaMemsetAsync(state.y, 0, state.bytes(), state.stream));
}

// Only launches: slowdiff records the events and synchronises.
int run(void* opaque, std::uint64_t calls) {
  const State& state = *static_cast<State*>(opaque);
  const auto blocks = static_cast<unsigned>((state.count + state.block - 1) / state.block);
  for (; calls != 0; --calls) {
    saxpy<<<blocks, state.block, 0, state.stream>>>(a, state.x, state.y, state.count);
  }
  return state.status(cudaGetLastError());
}

int verify(void* opaque) {
  const State& state = *static_cast<State*>(opaque);
  std::vector<float> y(state.count);
  const cudaError_t error = cudaMemcpy(y.data(), state.y, state.bytes(), cudaMemcpyDeviceToHost);
  if (error) return state.status(error);
  for (std::uint64_t i = 0; i < y.size(); ++i) {
    if (y[i] != a * x_at(i)) return state.host->fail("y is not a * x");
  }
  return SLOWDIFF_OK;
}

void teardown(void* opaque) {
  const auto* state = static_cast<State*>(opaque);
  cudaFree(state->x);
  cudaFree(state->y);
  delete state;
}

}  // namespace

const slowdiff_workload* slowdiff_plugin(const char*) {
  static const slowdiff_workload workload{SLOWDIFF_PLUGIN_VERSION, setup,  reset,   run,
                                          /*wait=*/nullptr,        verify, teardown};
  return &workload;
}
