#include "kernels/builtins.hpp"
#include "kernels/cuda/gpu.hpp"
#include "kernels/overhead/launch.hpp"

namespace slowdiff::kernels::overhead {
namespace {

class EmptyLaunch : public Workload {
 public:
  explicit EmptyLaunch(Host host) : gpu_(host) {}

  void run(std::uint64_t calls) override {
    repeat(calls, [&] { launch_nothing(gpu_.stream()); });
    gpu_.check_launches();
  }

  void verify() override { gpu_.finish(); }

 private:
  Gpu gpu_;
};

// Small whole numbers, so that sums are exact.
float ramp_at(std::uint64_t index, int slope) {
  return static_cast<float>((index % 4093 + 1) * slope);
}

class VectorAdd : public Workload {
 public:
  explicit VectorAdd(Host host) : gpu_(host), count_(host.count("elements")) {
    const double bytes = static_cast<double>(count_) * sizeof(float);
    host.need_memory(bytes);
    gpu_.need_memory(3 * bytes);
    host->set_work("items", static_cast<double>(count_));
    left_ = upload_ramp(1);
    right_ = upload_ramp(2);
    sum_ = gpu_.allocate<float>(count_);
  }

  void run(std::uint64_t calls) override {
    repeat(calls,
           [&] { launch_add(gpu_.stream(), left_.get(), right_.get(), sum_.get(), count_); });
    gpu_.check_launches();
  }

  void verify() override {
    const std::vector<float> sum = gpu_.download(sum_.get(), count_);
    for (std::uint64_t i = 0; i < count_; ++i) {
      if (sum[i] != ramp_at(i, 3)) {
        throw std::runtime_error("wrong result: element " + std::to_string(i) + " of the sum");
      }
    }
  }

 private:
  DeviceArray<float> upload_ramp(int slope) const {
    std::vector<float> values(count_);
    for (std::uint64_t i = 0; i < count_; ++i) values[i] = ramp_at(i, slope);
    return gpu_.upload(values);
  }

  Gpu gpu_;
  std::uint64_t count_;
  DeviceArray<float> left_, right_, sum_;
};

}  // namespace

std::unique_ptr<Workload> make_cuda(Host host) {
  if (host.text("op") == "empty") return std::make_unique<EmptyLaunch>(host);
  return std::make_unique<VectorAdd>(host);
}

}  // namespace slowdiff::kernels::overhead
