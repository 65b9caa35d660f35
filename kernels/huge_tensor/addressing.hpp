// Where an element of the tensor lies and what it holds, for host and device code alike.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define SLOWDIFF_HOST_DEVICE __host__ __device__
#else
#define SLOWDIFF_HOST_DEVICE
#endif

namespace slowdiff::kernels::huge_tensor {

// The size of each allocation of layout=chunked. No offset within one can wrap.
inline constexpr std::uint64_t chunk_bytes = std::uint64_t{1} << 30;

// The embedding table has 2^table_bits rows of table_width counters.
inline constexpr std::uint32_t table_bits = 12;
inline constexpr std::uint32_t table_width = 4;
inline constexpr std::uint32_t table_size = (1U << table_bits) * table_width;

template <class T>
struct TensorView {
  std::uint8_t* const* allocations;  // one, or one per chunk
  bool chunked;
  bool narrow_offsets;  // offsets=32

  SLOWDIFF_HOST_DEVICE T* at(std::uint64_t element) const {
    std::uint64_t offset = element * sizeof(T);
    std::uint8_t* base = allocations[chunked ? offset / chunk_bytes : 0];
    if (chunked) offset %= chunk_bytes;
    if (narrow_offsets) offset = static_cast<std::uint32_t>(offset);
    return reinterpret_cast<T*>(base + offset);
  }
};

// Exact in a float, never zero, and different for elements a power of two apart.
template <class T>
SLOWDIFF_HOST_DEVICE T value_of(std::uint64_t element) {
  constexpr std::uint64_t prime_below_2_24 = 16'777'213;
  return static_cast<T>(static_cast<std::int32_t>(1 + element % prime_below_2_24));
}

// The first counter of the table row that a value selects. A lookup adds i + 1 to counter i.
template <class T>
SLOWDIFF_HOST_DEVICE std::uint32_t table_row_of(T value) {
  const std::uint32_t hash = static_cast<std::uint32_t>(value) * 2'654'435'761U;
  return (hash >> (32 - table_bits)) * table_width;
}

}  // namespace slowdiff::kernels::huge_tensor
