#include <vector>

#include "kernels/builtins.hpp"

namespace slowdiff::kernels {
namespace {

class EmptyCall : public Workload {
 public:
  void run(std::uint64_t calls) override {
    repeat(calls, [] {});
  }

  // There is no output.
  void verify() override {}
};

class VectorAdd : public Workload {
 public:
  explicit VectorAdd(std::size_t elements) : left_(elements), right_(elements), sum_(elements) {
    for (std::size_t i = 0; i < elements; ++i) {
      left_[i] = static_cast<float>(i % period);
      right_[i] = 2 * left_[i] + 1;
    }
  }

  void run(std::uint64_t calls) override {
    const float *left = left_.data(), *right = right_.data();
    float* sum = sum_.data();
    const std::size_t elements = sum_.size();
    repeat(calls, [=] {
      for (std::size_t i = 0; i < elements; ++i) sum[i] = left[i] + right[i];
    });
  }

  void verify() override {
    for (std::size_t i = 0; i < sum_.size(); ++i) {
      if (sum_[i] == static_cast<float>(3 * (i % period) + 1)) continue;
      throw std::runtime_error("wrong result: element " + std::to_string(i) + " of the sum");
    }
  }

 private:
  static constexpr std::size_t period = 1 << 20;  // keeps every sum exact

  std::vector<float> left_, right_, sum_;
};

}  // namespace

std::unique_ptr<Workload> overhead::make_cpu(Host host) {
  if (host.text("op") == "empty") return std::make_unique<EmptyCall>();

  const std::uint64_t elements = host.count("elements");
  host.need_memory(3.0 * sizeof(float) * static_cast<double>(elements));
  host->set_work("items", static_cast<double>(elements));
  return std::make_unique<VectorAdd>(elements);
}

}  // namespace slowdiff::kernels
