#include "kernels/huge_tensor/geometry.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "kernels/common/random.hpp"

namespace slowdiff::kernels::huge_tensor {
namespace {

struct Mismatch {
  std::uint64_t element;
  double found, expected;
};

[[noreturn]] void throw_mismatch(const Geometry& geometry, const Mismatch& wrong) {
  const auto whole = [](double value) {
    const std::string text = std::to_string(value);
    return text.ends_with(".000000") ? text.substr(0, text.size() - 7) : text;
  };
  const std::uint64_t byte = wrong.element * geometry.element_bytes();
  const bool wrapped = geometry.narrow_offsets && byte >> 32 != 0;
  throw std::runtime_error("wrong result: the first wrong element is " +
                           std::to_string(wrong.element) + ", at byte " + std::to_string(byte) +
                           ": " + whole(wrong.found) + " instead of " + whole(wrong.expected) +
                           (wrapped ? "; 32-bit offsets wrap at byte 2^32" : ""));
}

}  // namespace

Geometry::Geometry(Host host)
    : op(host.choice<Op>("op", {"gather", "shuffle", "embedding"})),
      layout(host.choice<Layout>("layout", {"single", "chunked", "concatenated"})),
      is_i64(host.text("dtype") == "i64"),
      narrow_offsets(host.text("offsets") == "32"),
      all_resident(host.text("resident") == "all"),
      duplicates(host.number("duplicates")),
      start(host.count("start")),
      width(host.count("width")),
      rows(host.count("window") / (width * element_bytes())) {
  if (rows == 0) {
    throw Skip("the window is smaller than one row of " + std::to_string(width * element_bytes()) +
               " bytes");
  }
}

std::uint64_t Geometry::tensor_bytes() const {
  return std::max(start * element_bytes(), std::uint64_t{8} << 30) + window_bytes();
}

ElementRange Geometry::resident() const {
  return all_resident ? ElementRange{0, tensor_bytes() / element_bytes()} : window();
}

std::vector<std::uint64_t> row_order(const Geometry& geometry) {
  std::vector<std::uint64_t> order(geometry.rows);
  std::iota(order.begin(), order.end(), 0);
  Random random(1);
  for (std::size_t left = order.size(); left > 1; --left) {
    std::swap(order[left - 1], order[random.next() % left]);
  }
  for (std::uint64_t& row : order) {
    if (random.uniform() < geometry.duplicates) row = 0;
  }
  return order;
}

template <class T>
void verify_rows(const Geometry& geometry, std::span<const std::uint64_t> order, const T* result) {
  std::optional<Mismatch> first;
  for (std::uint64_t row = 0; row < geometry.rows; ++row) {
    const std::uint64_t source = geometry.start + order[row] * geometry.width;
    const std::uint64_t addressed =
        geometry.op == Op::shuffle ? geometry.start + row * geometry.width : source;
    for (std::uint64_t column = 0; column < geometry.width; ++column) {
      const T found = result[row * geometry.width + column];
      const T expected = value_of<T>(source + column);
      if (found == expected || (first && first->element <= addressed + column)) continue;
      first = {addressed + column, static_cast<double>(found), static_cast<double>(expected)};
    }
  }
  if (first) throw_mismatch(geometry, *first);
}

template void verify_rows(const Geometry&, std::span<const std::uint64_t>, const float*);
template void verify_rows(const Geometry&, std::span<const std::uint64_t>, const std::int64_t*);

void verify_table(const Geometry& geometry, std::span<const std::uint64_t> order,
                  std::span<const std::uint32_t> table) {
  std::vector<std::uint32_t> lookups(table_size / table_width);
  for (const std::uint64_t row : order) {
    const std::uint64_t first = geometry.start + row * geometry.width;
    for (std::uint64_t element = first; element < first + geometry.width; ++element) {
      ++lookups[table_row_of(value_of<std::int64_t>(element)) / table_width];
    }
  }
  for (std::uint32_t counter = 0; counter < table_size; ++counter) {
    const std::uint32_t row = counter / table_width;
    if (table[counter] != lookups[row] * (counter % table_width + 1)) {
      throw std::runtime_error("wrong result: row " + std::to_string(row) +
                               " of the embedding table has the wrong sum");
    }
  }
}

}  // namespace slowdiff::kernels::huge_tensor
