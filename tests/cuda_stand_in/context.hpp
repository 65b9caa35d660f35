#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "tests/cuda_stand_in/activity.hpp"
#include "tests/cuda_stand_in/memory.hpp"

namespace stand_in {

struct Stream {
  std::uint32_t id = 0;
  bool blocking = true;  // ordered with the default stream
};

// Runs with device memory open. An error that it returns is sticky.
using Work = std::function<cudaError_t()>;

struct Kernel {
  const char* name = nullptr;  // must outlive the process's trace
  dim3 grid, block;
  Work work;
  // With no work, it only takes this long at the default clock, beside those of other streams.
  std::uint64_t microseconds = 0;
  activity::Resources resources;
};

using Graph = std::vector<Kernel>;

// The process's one device. Nothing queued executes until a synchronisation needs it, so code that
// omits one reads stale results every time.
class Context {
 public:
  // Never destroyed: modules call the runtime from their own destructors.
  static Context& get();

  // Makes a runtime call: checks the driver and sticky errors, then runs and traces `body`.
  // `id` is 0 for a call that leaves no trace record.
  cudaError_t call(const char* name, CUpti_CallbackId id, const std::function<cudaError_t()>& body);
  cudaError_t take_last_error(bool clear);

  // The rest is for use inside `call`.
  Memory& memory() { return memory_; }

  cudaStream_t create_stream(bool blocking);
  bool destroy_stream(cudaStream_t handle);
  // Absent, with a complaint, for a handle that is not live.
  std::optional<Stream> find_stream(cudaStream_t handle) const;
  activity::Origin origin(Stream stream) const { return {correlation_, stream.id}; }

  void enqueue(Stream stream, Work work, activity::Finish finish = {});
  cudaError_t launch(Kernel kernel, cudaStream_t handle);
  std::map<cudaStream_t, Graph>& captures() { return captures_; }
  // Executes what `stream` waits for; with none, everything.
  cudaError_t drain(std::optional<Stream> stream = {});

 private:
  struct Queued {
    Stream stream;
    Work work;
    activity::Finish finish;
    std::uint64_t microseconds = 0;
  };

  cudaError_t start();
  void create();

  std::recursive_mutex mutex_;
  Memory memory_;
  std::map<cudaStream_t, Stream> streams_;
  std::map<cudaStream_t, Graph> captures_;
  std::list<Queued> queue_;
  std::optional<cudaError_t> start_status_;
  cudaError_t sticky_error_ = cudaSuccess;
  std::uint32_t correlation_ = 0;
  std::uint32_t streams_created_ = 0;
  int pid_ = 0;
  bool is_created_ = false;
};

// Complains, and gives cudaErrorInvalidValue.
cudaError_t refuse(const std::string& message);

}  // namespace stand_in
