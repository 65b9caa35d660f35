#include <cstring>

#include "kernels/builtins.hpp"
#include "kernels/serialize/object.hpp"

namespace slowdiff::kernels {
namespace {

using namespace serialize;

class RoundTrip : public Workload {
 public:
  explicit RoundTrip(const Settings& settings)
      : method_(settings.method),
        sent_(make_object(settings)),
        encoded_(encoded_size(sent_)),
        tensor_(method_ == Method::zero_copy ? 0 : encoded_.size()) {}

  void run(std::uint64_t calls) override {
    repeat(calls, [this] {
      encode(sent_, encoded_.data());
      decode(to_tensor(), received_);
    });
  }

  void verify() override { verify_round_trip(sent_, received_); }

 private:
  std::span<const std::uint8_t> to_tensor() {
    if (method_ == Method::zero_copy) return encoded_;
    if (method_ == Method::bulk) {
      std::memcpy(tensor_.data(), encoded_.data(), encoded_.size());
    } else {
      convert_per_element(encoded_, tensor_.data());
    }
    return tensor_;
  }

  Method method_;
  Object sent_, received_;
  std::vector<std::uint8_t> encoded_, tensor_;
};

}  // namespace

std::unique_ptr<Workload> serialize::make_cpu(Host host) {
  host.choice("host_memory", {"pageable"});
  const Settings settings(host);
  // Two objects, the encoding and the tensor, each with its names and headers.
  host.need_memory(4.2 * static_cast<double>(settings.bytes));
  host->set_work("bytes", static_cast<double>(settings.bytes));
  return std::make_unique<RoundTrip>(settings);
}

}  // namespace slowdiff::kernels
