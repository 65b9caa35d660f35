// A call collates one batch on the host and sends it to the device.
#include "kernels/builtins.hpp"
#include "kernels/cuda/gpu.hpp"
#include "kernels/dataloader/loader.hpp"

namespace slowdiff::kernels::dataloader {
namespace {

class ToDevice : public Workload {
 public:
  explicit ToDevice(Host host) : loader_(host), gpu_(host) {
    gpu_.need_memory(static_cast<double>(loader_.batch_bytes()));
    host_batch_ =
        gpu_.allocate_on_host(loader_.batch_bytes(), host.text("host_memory") == "pinned");
    batch_ = gpu_.allocate<std::uint8_t>(loader_.batch_bytes());
  }

  void run(std::uint64_t calls) override {
    for (std::uint64_t call = 0; call < calls; ++call) {
      // The last call's copy may still be reading the host batch.
      if (call > 0) gpu_.finish();
      loader_.load(host_batch_.get());
      gpu_.copy(batch_.get(), host_batch_.get(), loader_.batch_bytes(), cudaMemcpyHostToDevice);
    }
  }

  void verify() override {
    loader_.verify(gpu_.download(batch_.get(), loader_.batch_bytes()).data());
  }

 private:
  Loader loader_;  // before gpu_: it forks, which is unsafe once CUDA has started
  Gpu gpu_;
  HostBuffer host_batch_;
  DeviceArray<std::uint8_t> batch_;
};

}  // namespace

std::unique_ptr<Workload> make_cuda(Host host) {
  return std::make_unique<ToDevice>(host);
}

}  // namespace slowdiff::kernels::dataloader
