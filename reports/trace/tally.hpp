#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "reports/model/gpu_activity.hpp"
#include "reports/trace/trace.hpp"

namespace slowdiff {

inline double to_seconds(double nanoseconds) {
  return nanoseconds / 1e9;
}

// Without the address that Python's built-in methods have in theirs.
std::string stable_name(std::string_view name);

// Totals by name. Sums of whole nanoseconds are exact in a double, and cannot overflow.
class Tally {
 public:
  struct Sum {
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;
    double ns = 0;
    double self_ns = 0;
  };

  Sum& operator[](std::uint32_t name) { return sums_[name]; }
  void add(const TraceEvent& event);

  Sum total() const;
  // Longest first. Names that differ only in an address are one, and so is the
  // tail of a very long list.
  std::vector<NamedTotal> ranked(const NameTable& names) const;

 private:
  std::unordered_map<std::uint32_t, Sum> sums_;
};

}  // namespace slowdiff
