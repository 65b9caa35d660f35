// Worker processes, and the transports by which their tensors reach one batch.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/common/workload.hpp"

namespace slowdiff::kernels::dataloader {

enum class Transport : std::uint8_t { in_process, pipe, fd_per_tensor, shared_ring };

struct Settings {
  explicit Settings(Host host);

  Transport transport;
  std::uint64_t workers, tensors, tensor_bytes;

  std::uint64_t batch_bytes() const { return tensors * tensor_bytes; }
};

// Each worker makes a share of every batch, and only on request: fetching ahead would move work
// out of the timed region.
class Loader {
 public:
  // Asks for memory, sets the work, and forks: call it before any CUDA call.
  explicit Loader(Host host);
  ~Loader();

  std::size_t batch_bytes() const { return settings_.batch_bytes(); }
  // Collates the next batch into `batch`, which has room for batch_bytes().
  void load(std::uint8_t* batch);
  // Throws unless `batch` holds what was loaded last.
  void verify(const std::uint8_t* batch) const;

 private:
  class Worker;

  Settings settings_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::uint64_t batch_number_ = 0;
};

}  // namespace slowdiff::kernels::dataloader
