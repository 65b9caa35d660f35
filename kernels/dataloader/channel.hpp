#pragma once

#include <cstdint>
#include <memory>

#include "kernels/common/posix.hpp"
#include "kernels/dataloader/loader.hpp"

namespace slowdiff::kernels::dataloader {

inline constexpr std::uint64_t ring_slots = 2;

// The tensors of each batch that one worker makes.
struct Share {
  std::uint64_t first, end, tensor_bytes;

  std::uint64_t offset() const { return first * tensor_bytes; }
  std::uint64_t bytes() const { return (end - first) * tensor_bytes; }
};

// Writes share.bytes() bytes that depend on the batch, the tensor and the place in it.
void make_tensors(std::uint64_t batch_number, Share share, std::uint8_t* out);

// Both ends of the link to one worker. It is made before the fork, and each side then uses one.
class Channel {
 public:
  explicit Channel(Share share);
  virtual ~Channel() = default;

  // In the worker: answers requests until the consumer is gone.
  void serve();

  // In the consumer. With the worker's end closed here, its death ends a read instead of hanging.
  virtual void keep_consumer_end() { worker_socket_ = File(); }
  void request(std::uint64_t batch_number) const;
  // Puts this worker's share in its place in `batch`.
  virtual void receive(std::uint8_t* batch) = 0;

 protected:
  virtual void send(std::uint64_t batch_number) = 0;

  Share share_;
  File consumer_socket_, worker_socket_;
};

std::unique_ptr<Channel> make_channel(Transport transport, Share share);

}  // namespace slowdiff::kernels::dataloader
