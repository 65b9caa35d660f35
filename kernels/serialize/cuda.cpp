// A call encodes the object, makes a host tensor of its bytes, and sends that to the device.
#include <cstring>

#include "kernels/builtins.hpp"
#include "kernels/cuda/gpu.hpp"
#include "kernels/serialize/object.hpp"

namespace slowdiff::kernels::serialize {
namespace {

class ToDevice : public Workload {
 public:
  explicit ToDevice(Host host) : settings_(host), gpu_(host) {
    // The object, its encoding and the tensor; then the tensor and the object as they come back.
    host.need_memory(5.5 * static_cast<double>(settings_.bytes));
    gpu_.need_memory(1.1 * static_cast<double>(settings_.bytes));
    object_ = make_object(settings_);
    bytes_ = encoded_size(object_);
    host->set_work("bytes", static_cast<double>(settings_.bytes));
    if (settings_.method != Method::zero_copy) encoded_.resize(bytes_);
    host_tensor_ = gpu_.allocate_on_host(bytes_, host.text("host_memory") == "pinned");
    tensor_ = gpu_.allocate<std::uint8_t>(bytes_);
  }

  void run(std::uint64_t calls) override {
    for (std::uint64_t call = 0; call < calls; ++call) {
      // The last call's copy may still be reading the host tensor.
      if (call > 0) gpu_.finish();
      fill_host_tensor();
      gpu_.copy(tensor_.get(), host_tensor_.get(), bytes_, cudaMemcpyHostToDevice);
    }
  }

  void verify() override {
    Object received;
    decode(gpu_.download(tensor_.get(), bytes_), received);
    verify_round_trip(object_, received);
  }

 private:
  void fill_host_tensor() {
    if (settings_.method == Method::zero_copy) return encode(object_, host_tensor_.get());
    encode(object_, encoded_.data());
    if (settings_.method == Method::per_element) {
      return convert_per_element(encoded_, host_tensor_.get());
    }
    std::memcpy(host_tensor_.get(), encoded_.data(), bytes_);
  }

  Settings settings_;
  Gpu gpu_;
  Object object_;
  std::size_t bytes_ = 0;
  std::vector<std::uint8_t> encoded_;
  HostBuffer host_tensor_;
  DeviceArray<std::uint8_t> tensor_;
};

}  // namespace

std::unique_ptr<Workload> make_cuda(Host host) {
  return std::make_unique<ToDevice>(host);
}

}  // namespace slowdiff::kernels::serialize
