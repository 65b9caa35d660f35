// The window, the order in which its rows are visited, and the results that each op must give.
//
// The window is `rows` rows of `width` elements from element `start`. `batch` is an ordinary
// array of the same shape. For every row i:
//   gather     batch row i = window row order[i]
//   shuffle    window row i = batch row order[i], where batch starts as a copy of the window, and
//              the window as zeros
//   embedding  gather; and the table, zeroed at each call, gets a lookup of each value gathered
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/common/workload.hpp"
#include "kernels/huge_tensor/addressing.hpp"

namespace slowdiff::kernels::huge_tensor {

enum class Op : std::uint8_t { gather, shuffle, embedding };
// `concatenated` is filled as chunks, which are then copied into one allocation.
enum class Layout : std::uint8_t { single, chunked, concatenated };

struct ElementRange {
  std::uint64_t first, end;
};

struct Geometry {
  explicit Geometry(Host host);

  Op op;
  Layout layout;
  bool is_i64;
  bool narrow_offsets;
  bool all_resident;
  double duplicates;
  std::uint64_t start, width, rows;

  std::uint64_t element_bytes() const { return is_i64 ? 8 : 4; }
  std::uint64_t window_elements() const { return rows * width; }
  std::uint64_t window_bytes() const { return window_elements() * element_bytes(); }
  ElementRange window() const { return {start, start + window_elements()}; }
  // At least 8 GiB and a window, so that every window of a sweep lies in the same tensor.
  std::uint64_t tensor_bytes() const;
  // The elements that set-up fills with value_of.
  ElementRange resident() const;
};

// A permutation of the rows, in which the share `duplicates` is then replaced by row 0.
std::vector<std::uint64_t> row_order(const Geometry& geometry);

// `result` is the batch or, for shuffle, the window. Throws, naming the tensor's first wrong
// element. For float and std::int64_t.
template <class T>
void verify_rows(const Geometry& geometry, std::span<const std::uint64_t> order, const T* result);

void verify_table(const Geometry& geometry, std::span<const std::uint64_t> order,
                  std::span<const std::uint32_t> table);

}  // namespace slowdiff::kernels::huge_tensor
