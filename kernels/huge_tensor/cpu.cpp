#include <sys/mman.h>

#include <algorithm>

#include "kernels/builtins.hpp"
#include "kernels/common/posix.hpp"
#include "kernels/huge_tensor/geometry.hpp"

namespace slowdiff::kernels {
namespace {

using namespace huge_tensor;

// Calls `visit(first, count)` on pieces of the range that no chunk boundary or wrap can split.
template <class T, class Visit>
void for_each_piece(ElementRange range, Visit visit) {
  constexpr std::uint64_t chunk_elements = chunk_bytes / sizeof(T);
  while (range.first < range.end) {
    const std::uint64_t count =
        std::min(range.end - range.first, chunk_elements - range.first % chunk_elements);
    visit(range.first, count);
    range.first += count;
  }
}

// The whole tensor's address space, of which only what is written becomes resident.
template <class T>
class Tensor {
 public:
  Tensor(const Geometry& geometry, bool chunked) : chunked_(chunked) {
    const std::uint64_t bytes = chunked ? chunk_bytes : geometry.tensor_bytes();
    for (std::uint64_t reserved = 0; reserved < geometry.tensor_bytes(); reserved += bytes) {
      allocations_.push_back(reserve_memory(bytes));
      bases_.push_back(allocations_.back().get());
      // Filling is much faster with huge pages, where the system grants them.
      if (geometry.all_resident) madvise(bases_.back(), bytes, MADV_HUGEPAGE);
    }
  }

  TensorView<T> view(bool narrow_offsets = false) const {
    return {bases_.data(), chunked_, narrow_offsets};
  }

  void free_chunk_of(std::uint64_t element) {
    allocations_[element * sizeof(T) / chunk_bytes].reset();
  }

 private:
  bool chunked_;
  std::vector<Mapping> allocations_;
  std::vector<std::uint8_t*> bases_;
};

template <class T>
void fill(T* values, std::uint64_t first, std::uint64_t count) {
  for (std::uint64_t i = 0; i < count; ++i) values[i] = value_of<T>(first + i);
}

template <class T>
Tensor<T> make_tensor(const Geometry& geometry) {
  Tensor<T> tensor(geometry, geometry.layout != Layout::single);
  for_each_piece<T>(geometry.resident(), [&](std::uint64_t first, std::uint64_t count) {
    fill(tensor.view().at(first), first, count);
  });
  if (geometry.layout != Layout::concatenated) return tensor;

  Tensor<T> joined(geometry, false);
  for_each_piece<T>(geometry.resident(), [&](std::uint64_t first, std::uint64_t count) {
    std::copy_n(tensor.view().at(first), count, joined.view().at(first));
    tensor.free_chunk_of(first);
  });
  return joined;
}

template <class T>
void read(TensorView<T> tensor, ElementRange range, T* out) {
  for_each_piece<T>(range, [&](std::uint64_t first, std::uint64_t count) {
    out = std::copy_n(tensor.at(first), count, out);
  });
}

template <class T>
void write(TensorView<T> tensor, ElementRange range, const T* values) {
  for_each_piece<T>(range, [&](std::uint64_t first, std::uint64_t count) {
    std::copy_n(values + (first - range.first), count, tensor.at(first));
  });
}

template <class T>
class Indexing : public Workload {
 public:
  explicit Indexing(const Geometry& geometry)
      : geometry_(geometry),
        tensor_(make_tensor<T>(geometry)),
        indexed_(tensor_.view(geometry.narrow_offsets)),
        order_(row_order(geometry)),
        batch_(geometry.window_elements()),
        table_(table_size) {
    if (geometry.op != Op::shuffle) return;
    write(tensor_.view(), geometry.window(), batch_.data());
    fill(batch_.data(), geometry.start, batch_.size());
  }

  void run(std::uint64_t calls) override {
    repeat(calls, [this] {
      if (geometry_.op == Op::shuffle) return shuffle();
      gather();
      if (geometry_.op == Op::embedding) look_up();
    });
  }

  void verify() override {
    if (geometry_.op == Op::shuffle) {
      std::vector<T> window(batch_.size());
      read(tensor_.view(), geometry_.window(), window.data());
      return verify_rows(geometry_, order_, window.data());
    }
    verify_rows(geometry_, order_, batch_.data());
    if (geometry_.op == Op::embedding) verify_table(geometry_, order_, table_);
  }

 private:
  ElementRange window_row(std::uint64_t row) const {
    const std::uint64_t first = geometry_.start + row * geometry_.width;
    return {first, first + geometry_.width};
  }

  T* batch_row(std::uint64_t row) { return &batch_[row * geometry_.width]; }

  void gather() {
    for (std::uint64_t row = 0; row < geometry_.rows; ++row) {
      read(indexed_, window_row(order_[row]), batch_row(row));
    }
  }

  void shuffle() {
    for (std::uint64_t row = 0; row < geometry_.rows; ++row) {
      write(indexed_, window_row(row), batch_row(order_[row]));
    }
  }

  void look_up() {
    std::fill(table_.begin(), table_.end(), 0);
    for (const T value : batch_) {
      std::uint32_t* counters = &table_[table_row_of(value)];
      for (std::uint32_t i = 0; i < table_width; ++i) counters[i] += i + 1;
    }
  }

  Geometry geometry_;
  Tensor<T> tensor_;
  TensorView<T> indexed_;
  std::vector<std::uint64_t> order_;
  std::vector<T> batch_;
  std::vector<std::uint32_t> table_;
};

double memory_needed(const Geometry& geometry) {
  const auto [first, end] = geometry.resident();
  const std::uint64_t resident = (end - first) * geometry.element_bytes();
  // Chunks are freed one by one as they are joined.
  const std::uint64_t joining =
      geometry.layout == Layout::concatenated ? std::min(resident, chunk_bytes) : 0;
  // The batch; and for a shuffle the copy that is verified, and wherever wrapped offsets write.
  const std::uint64_t windows = geometry.op == Op::shuffle ? 3 : 1;
  return static_cast<double>(resident + std::max(joining, windows * geometry.window_bytes()) +
                             geometry.rows * sizeof(std::uint64_t));
}

}  // namespace

std::unique_ptr<Workload> huge_tensor::make_cpu(Host host) {
  const Geometry geometry(host);
  host.need_memory(memory_needed(geometry));
  host->set_work("bytes", static_cast<double>(geometry.window_bytes()));
  if (geometry.is_i64) return std::make_unique<Indexing<std::int64_t>>(geometry);
  return std::make_unique<Indexing<float>>(geometry);
}

}  // namespace slowdiff::kernels
