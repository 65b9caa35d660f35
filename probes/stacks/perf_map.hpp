#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "probes/stacks/code_file.hpp"

namespace slowdiff {

// The names that a JIT compiler gave its code in /tmp/perf-PID.map: "START SIZE NAME" on each line.
class PerfMap {
 public:
  explicit PerfMap(std::string_view text);

  const CodePlace* at(std::uint64_t address) const;

 private:
  struct Entry {
    std::uint64_t size = 0;
    CodePlace place;
  };

  std::map<std::uint64_t, Entry> entries_;
};

}  // namespace slowdiff
