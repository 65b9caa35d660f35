#include "kernels/builtins.hpp"
#include "kernels/dataloader/loader.hpp"

namespace slowdiff::kernels {
namespace {

class LoadBatches : public Workload {
 public:
  explicit LoadBatches(Host host) : loader_(host), batch_(loader_.batch_bytes()) {}

  void run(std::uint64_t calls) override {
    repeat(calls, [this] { loader_.load(batch_.data()); });
  }

  void verify() override { loader_.verify(batch_.data()); }

 private:
  dataloader::Loader loader_;
  std::vector<std::uint8_t> batch_;
};

}  // namespace

std::unique_ptr<Workload> dataloader::make_cpu(Host host) {
  host.choice("host_memory", {"pageable"});
  return std::make_unique<LoadBatches>(host);
}

}  // namespace slowdiff::kernels
