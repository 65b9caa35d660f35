#include "kernels/dataloader/channel.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace slowdiff::kernels::dataloader {
namespace {

[[noreturn]] void throw_worker_gone() {
  throw std::runtime_error("a dataloader worker died");
}

// Every tensor is copied into the pipe and out again.
class PipeChannel : public Channel {
 public:
  explicit PipeChannel(Share share) : Channel(share) {
    int ends[2];
    checked(pipe2(ends, O_CLOEXEC), "pipe2");
    reader_ = File(ends[0]);
    writer_ = File(ends[1]);
  }

  void keep_consumer_end() override {
    Channel::keep_consumer_end();
    writer_ = File();
  }

  void receive(std::uint8_t* batch) override {
    if (!reader_.read_all(batch + share_.offset(), share_.bytes())) throw_worker_gone();
  }

 private:
  void send(std::uint64_t batch_number) override {
    tensor_.resize(share_.tensor_bytes);
    for (std::uint64_t tensor = share_.first; tensor < share_.end; ++tensor) {
      make_tensors(batch_number, {tensor, tensor + 1, tensor_.size()}, tensor_.data());
      writer_.write_all(tensor_.data(), tensor_.size());
    }
  }

  File reader_, writer_;
  std::vector<std::uint8_t> tensor_;
};

// One byte of data, with room for one descriptor beside it.
class DescriptorMessage {
 public:
  DescriptorMessage() = default;
  DescriptorMessage(const DescriptorMessage&) = delete;

  void send(const File& socket, const File& file) {
    cmsghdr* header = CMSG_FIRSTHDR(&message_);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(sizeof(int));
    const int descriptor = file.get();
    std::memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
    checked(TEMP_FAILURE_RETRY(sendmsg(socket.get(), &message_, MSG_NOSIGNAL)), "sendmsg");
  }

  File receive(const File& socket) {
    if (TEMP_FAILURE_RETRY(recvmsg(socket.get(), &message_, MSG_CMSG_CLOEXEC)) <= 0) {
      throw_worker_gone();
    }
    const cmsghdr* header = CMSG_FIRSTHDR(&message_);
    if (header == nullptr) throw std::runtime_error("a descriptor was dropped; see ulimit -n");
    int descriptor = -1;
    std::memcpy(&descriptor, CMSG_DATA(header), sizeof descriptor);
    return File(descriptor);
  }

 private:
  char byte_ = 0;
  iovec data_{&byte_, 1};
  alignas(cmsghdr) char control_[CMSG_SPACE(sizeof(int))] = {};
  msghdr message_{.msg_iov = &data_,
                  .msg_iovlen = 1,
                  .msg_control = control_,
                  .msg_controllen = sizeof control_};
};

// Every tensor gets shared memory of its own, whose descriptor is passed and acknowledged.
class DescriptorChannel : public Channel {
 public:
  using Channel::Channel;

  void receive(std::uint8_t* batch) override {
    for (std::uint64_t tensor = share_.first; tensor < share_.end; ++tensor) {
      const File memory = DescriptorMessage().receive(consumer_socket_);
      std::memcpy(batch + tensor * share_.tensor_bytes,
                  map_shared(share_.tensor_bytes, memory.get()).get(), share_.tensor_bytes);
      consumer_socket_.send_all("", 1);
    }
  }

 private:
  void send(std::uint64_t batch_number) override {
    for (std::uint64_t tensor = share_.first; tensor < share_.end; ++tensor) {
      const File memory(checked(memfd_create("tensor", MFD_CLOEXEC), "memfd_create"));
      checked(ftruncate(memory.get(), static_cast<off_t>(share_.tensor_bytes)), "ftruncate");
      make_tensors(batch_number, {tensor, tensor + 1, share_.tensor_bytes},
                   map_shared(share_.tensor_bytes, memory.get()).get());
      DescriptorMessage().send(worker_socket_, memory);
      char acknowledged = 0;
      if (!worker_socket_.read_all(&acknowledged, 1)) return;
    }
  }
};

// Tensors are made in a ring that is mapped once. Only the number of a full slot is sent.
class RingChannel : public Channel {
 public:
  explicit RingChannel(Share share)
      : Channel(share), ring_(map_shared(ring_slots * share.bytes())) {}

  void receive(std::uint8_t* batch) override {
    std::uint64_t slot = 0;
    if (!consumer_socket_.read_all(&slot, sizeof slot)) throw_worker_gone();
    std::memcpy(batch + share_.offset(), ring_.get() + slot * share_.bytes(), share_.bytes());
  }

 private:
  void send(std::uint64_t batch_number) override {
    const std::uint64_t slot = batch_number % ring_slots;
    make_tensors(batch_number, share_, ring_.get() + slot * share_.bytes());
    worker_socket_.send_all(&slot, sizeof slot);
  }

  Mapping ring_;
};

}  // namespace

void make_tensors(std::uint64_t batch_number, Share share, std::uint8_t* out) {
  for (std::uint64_t tensor = share.first; tensor < share.end; ++tensor) {
    std::uint64_t word = batch_number * 0x9e3779b97f4a7c15 + tensor * 0xbf58476d1ce4e5b9;
    const std::uint8_t* end = out + share.tensor_bytes;
    for (; end - out >= 8; out += 8, ++word) std::memcpy(out, &word, 8);
    for (; out != end; ++word) *out++ = static_cast<std::uint8_t>(word);
  }
}

Channel::Channel(Share share) : share_(share) {
  int ends[2];
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), "socketpair");
  consumer_socket_ = File(ends[0]);
  worker_socket_ = File(ends[1]);
}

void Channel::serve() {
  consumer_socket_ = File();
  std::uint64_t batch_number = 0;
  while (worker_socket_.read_all(&batch_number, sizeof batch_number)) send(batch_number);
}

void Channel::request(std::uint64_t batch_number) const {
  try {
    consumer_socket_.send_all(&batch_number, sizeof batch_number);
  } catch (const std::runtime_error&) {
    throw_worker_gone();
  }
}

std::unique_ptr<Channel> make_channel(Transport transport, Share share) {
  if (transport == Transport::pipe) return std::make_unique<PipeChannel>(share);
  if (transport == Transport::fd_per_tensor) return std::make_unique<DescriptorChannel>(share);
  return std::make_unique<RingChannel>(share);
}

}  // namespace slowdiff::kernels::dataloader
