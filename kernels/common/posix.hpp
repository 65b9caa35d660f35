// Owners of descriptors and mappings, and transfers that finish or throw.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

namespace slowdiff::kernels {

[[noreturn]] void throw_errno(const char* call);

// `result`, unless it is negative.
template <class Result>
Result checked(Result result, const char* call) {
  if (result < 0) throw_errno(call);
  return result;
}

class File {
 public:
  File() = default;
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~File();

  int get() const { return descriptor_; }

  // Gives false if the other end closed first.
  bool read_all(void* data, std::size_t bytes) const;
  void write_all(const void* data, std::size_t bytes) const;
  // For sockets, where a closed peer is then an error and not a signal.
  void send_all(const void* data, std::size_t bytes) const;

 private:
  int descriptor_ = -1;
};

struct Unmap {
  std::size_t bytes;
  void operator()(std::uint8_t* data) const;
};
using Mapping = std::unique_ptr<std::uint8_t, Unmap>;

// Zeroed address space, which takes memory only where it is written. Skips the case if refused.
Mapping reserve_memory(std::size_t bytes);
// Memory shared through `descriptor` or, if that is -1, with children. It has no name to leak.
Mapping map_shared(std::size_t bytes, int descriptor = -1);

}  // namespace slowdiff::kernels
