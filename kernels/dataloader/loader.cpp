#include "kernels/dataloader/loader.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "kernels/common/placement.hpp"
#include "kernels/dataloader/channel.hpp"

namespace slowdiff::kernels::dataloader {

class Loader::Worker {
 public:
  Worker(Transport transport, Share share, const Placement& placement, std::size_t index)
      : channel_(make_channel(transport, share)) {
    const pid_t parent = getpid();
    pid_ = checked(fork(), "fork");
    if (pid_ == 0) serve(parent, placement, index);
    channel_->keep_consumer_end();
  }

  ~Worker() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  Channel& channel() { return *channel_; }

 private:
  [[noreturn]] void serve(pid_t parent, const Placement& placement, std::size_t index) {
    // The parent may have died before the request to follow it took effect.
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) _exit(1);
    try {
      placement.pin_helper(index);
      channel_->serve();
    } catch (const std::exception& error) {
      std::fprintf(stderr, "dataloader worker: %s\n", error.what());
    }
    _exit(1);
  }

  std::unique_ptr<Channel> channel_;
  pid_t pid_;
};

Settings::Settings(Host host)
    : transport(
          host.choice<Transport>("transport", {"inline", "pipe", "fd_per_tensor", "shared_ring"})),
      workers(host.count("workers")),
      tensors(host.count("tensors")),
      tensor_bytes(host.count("tensor_bytes")) {
  if (transport != Transport::in_process && workers == 0) {
    throw Skip("only transport=inline runs with workers=0");
  }
}

Loader::Loader(Host host) : settings_(host) {
  // The batch, its copy for verification, and the slots of the rings.
  host.need_memory((2.0 + ring_slots) * static_cast<double>(settings_.tensors) *
                   static_cast<double>(settings_.tensor_bytes));
  host->set_work("bytes", static_cast<double>(batch_bytes()));
  if (settings_.transport == Transport::in_process) return;

  const Placement placement(host, host.text("placement") == "together");
  placement.pin_main();
  const std::uint64_t count = std::min(settings_.workers, settings_.tensors);
  for (std::uint64_t index = 0; index < count; ++index) {
    const Share share{settings_.tensors * index / count, settings_.tensors * (index + 1) / count,
                      settings_.tensor_bytes};
    workers_.push_back(std::make_unique<Worker>(settings_.transport, share, placement, index));
  }
}

Loader::~Loader() = default;

void Loader::load(std::uint8_t* batch) {
  ++batch_number_;
  if (workers_.empty()) {
    make_tensors(batch_number_, {0, settings_.tensors, settings_.tensor_bytes}, batch);
  }
  for (const auto& worker : workers_) worker->channel().request(batch_number_);
  for (const auto& worker : workers_) worker->channel().receive(batch);
}

void Loader::verify(const std::uint8_t* batch) const {
  std::vector<std::uint8_t> expected(settings_.tensor_bytes);
  for (std::uint64_t tensor = 0; tensor < settings_.tensors; ++tensor) {
    make_tensors(batch_number_, {tensor, tensor + 1, expected.size()}, expected.data());
    if (!std::equal(expected.begin(), expected.end(), batch + tensor * expected.size())) {
      throw std::runtime_error("wrong result: tensor " + std::to_string(tensor) + " of batch " +
                               std::to_string(batch_number_) + " is not what the worker made");
    }
  }
}

}  // namespace slowdiff::kernels::dataloader
