#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "probes/stacks/recording.hpp"
#include "reports/model/places.hpp"

namespace slowdiff {

// What heap_watch.so logs of one process, with numbers in hexadecimal:
//   M START SIZE OFFSET PATH            code that is mapped
//   A TIME ADDRESS WEIGHT RETURN...     a sampled allocation; Python's traceback may follow
//   F TIME ADDRESS                      the release of one
class HeapLog {
 public:
  struct RawStack {
    std::vector<std::uint64_t> returns;  // innermost first, as are Python's frames
    std::vector<Place> python;

    auto operator<=>(const RawStack&) const = default;
  };
  struct Allocation {
    std::uint64_t from_ns = 0, until_ns = UINT64_MAX;
    double weight = 0;
    std::size_t stack = 0;
  };
  struct Peak {
    std::uint64_t time_ns = 0;
    double weight = 0;
  };

  explicit HeapLog(std::string_view text);

  Peak peak() const;

  std::vector<AddressChange> mappings;
  std::vector<RawStack> stacks;
  std::vector<Allocation> allocations;
};

}  // namespace slowdiff
