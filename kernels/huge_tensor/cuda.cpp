#include <algorithm>

#include "kernels/builtins.hpp"
#include "kernels/cuda/gpu.hpp"
#include "kernels/huge_tensor/geometry.hpp"
#include "kernels/huge_tensor/launch.hpp"

namespace slowdiff::kernels::huge_tensor {
namespace {

// The tensor in device memory. It is filled and read back without TensorView, so that a fault in
// the kernels' addressing cannot cancel itself out.
template <class T>
class DeviceTensor {
 public:
  DeviceTensor(const Gpu& gpu, const Geometry& geometry)
      : gpu_(gpu), chunked_(geometry.layout == Layout::chunked) {
    const std::uint64_t total = geometry.tensor_bytes();
    const std::uint64_t step = chunked_ ? chunk_bytes : total;
    std::vector<std::uint8_t*> addresses;
    for (std::uint64_t offset = 0; offset < total; offset += step) {
      allocations_.push_back(gpu.allocate<std::uint8_t>(std::min(step, total - offset)));
      addresses.push_back(allocations_.back().get());
    }
    addresses_ = gpu.upload(addresses);
  }

  TensorView<T> view(bool narrow_offsets) const {
    return {addresses_.get(), chunked_, narrow_offsets};
  }

  void fill(ElementRange range) {
    for_pieces(range, [&](T* piece, std::uint64_t first, std::uint64_t count) {
      Launcher<T>{gpu_.stream()}.fill(piece, first, count);
    });
  }

  // One chunk at a time, so that the device need not hold the tensor twice.
  void concatenate(ElementRange range) {
    const auto chunk = gpu_.allocate<T>(std::min(chunk_elements, range.end - range.first));
    for_pieces(range, [&](T* piece, std::uint64_t first, std::uint64_t count) {
      Launcher<T>{gpu_.stream()}.fill(chunk.get(), first, count);
      gpu_.copy(piece, chunk.get(), count * sizeof(T), cudaMemcpyDeviceToDevice);
    });
    gpu_.finish();
  }

  void zero(ElementRange range) {
    for_pieces(range, [&](T* piece, std::uint64_t, std::uint64_t count) {
      gpu_.zero(piece, count * sizeof(T));
    });
  }

  std::vector<T> download(ElementRange range) const {
    std::vector<T> values(range.end - range.first);
    for_pieces(range, [&](const T* piece, std::uint64_t first, std::uint64_t count) {
      gpu_.copy(&values[first - range.first], piece, count * sizeof(T), cudaMemcpyDeviceToHost);
    });
    gpu_.finish();
    return values;
  }

 private:
  static constexpr std::uint64_t chunk_elements = chunk_bytes / sizeof(T);

  // Cuts the range where chunks end.
  template <class Use>
  void for_pieces(ElementRange range, Use use) const {
    for (std::uint64_t first = range.first; first < range.end;) {
      const std::uint64_t chunk = first / chunk_elements;
      const std::uint64_t count = std::min(range.end, (chunk + 1) * chunk_elements) - first;
      T* base = reinterpret_cast<T*>(allocations_[chunked_ ? chunk : 0].get());
      use(base + (chunked_ ? first % chunk_elements : first), first, count);
      first += count;
    }
  }

  const Gpu& gpu_;
  bool chunked_;
  std::vector<DeviceArray<std::uint8_t>> allocations_;
  DeviceArray<std::uint8_t*> addresses_;
};

template <class T>
class Indexing : public Workload {
 public:
  Indexing(const Gpu& gpu, const Geometry& geometry)
      : gpu_(gpu),
        geometry_(geometry),
        order_(row_order(geometry)),
        tensor_(gpu_, geometry),
        device_order_(gpu.upload(order_)),
        batch_(gpu.allocate<T>(geometry.window_elements())),
        table_(gpu.allocate<std::uint32_t>(table_size)) {
    if (geometry.layout == Layout::concatenated) {
      tensor_.concatenate(geometry.resident());
    } else {
      tensor_.fill(geometry.resident());
    }
    if (geometry.op == Op::shuffle) {
      Launcher<T>{gpu.stream()}.fill(batch_.get(), geometry.start, geometry.window_elements());
      tensor_.zero(geometry.window());
    }
    gpu.check_launches();
    gpu.finish();
  }

  void run(std::uint64_t calls) override {
    const Launcher<T> launch{gpu_.stream()};
    const Visit<T> visit{tensor_.view(geometry_.narrow_offsets), device_order_.get(),
                         geometry_.start, geometry_.width, geometry_.window_elements()};
    repeat(calls, [&] {
      if (geometry_.op == Op::gather) return launch.gather(visit, batch_.get());
      if (geometry_.op == Op::shuffle) return launch.shuffle(visit, batch_.get());
      gpu_.zero(table_.get(), table_size * sizeof(std::uint32_t));
      launch.embedding(visit, batch_.get(), table_.get());
    });
    gpu_.check_launches();
  }

  void verify() override {
    const std::vector<T> rows = geometry_.op == Op::shuffle
                                    ? tensor_.download(geometry_.window())
                                    : gpu_.download(batch_.get(), geometry_.window_elements());
    verify_rows(geometry_, order_, rows.data());
    if (geometry_.op == Op::embedding) {
      verify_table(geometry_, order_, gpu_.download(table_.get(), table_size));
    }
  }

 private:
  Gpu gpu_;
  Geometry geometry_;
  std::vector<std::uint64_t> order_;
  DeviceTensor<T> tensor_;
  DeviceArray<std::uint64_t> device_order_;
  DeviceArray<T> batch_;
  DeviceArray<std::uint32_t> table_;
};

}  // namespace

std::unique_ptr<Workload> make_cuda(Host host) {
  const Geometry geometry(host);
  const Gpu gpu(host);
  const auto window_bytes = static_cast<double>(geometry.window_bytes());
  const double working_bytes =
      window_bytes + static_cast<double>(geometry.rows) * sizeof(std::uint64_t);
  const double staging_bytes = geometry.layout != Layout::concatenated ? 0
                               : geometry.all_resident                 ? chunk_bytes
                                                                       : window_bytes;
  host.need_memory(working_bytes);
  gpu.need_memory(static_cast<double>(geometry.tensor_bytes()) + working_bytes + staging_bytes);
  host->set_work("bytes", window_bytes);
  if (geometry.is_i64) return std::make_unique<Indexing<std::int64_t>>(gpu, geometry);
  return std::make_unique<Indexing<float>>(gpu, geometry);
}

}  // namespace slowdiff::kernels::huge_tensor
