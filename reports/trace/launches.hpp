#pragma once

#include <string_view>
#include <vector>

#include "reports/trace/trace.hpp"

namespace slowdiff {

// Whether the API call of this name holds the host until the GPU has caught up.
bool waits_for_device(std::string_view call);

// Joins device work to the API calls that launched it. The trace must outlive it, unchanged.
class Launches {
 public:
  explicit Launches(const Trace& trace);

  // Null if the call is not in the trace.
  const TraceEvent* of(const TraceEvent& work) const;

  // Kernel and graph launches whose work is not in the trace, whose events must be sorted.
  std::uint64_t count_without_work() const;

 private:
  struct Call {
    std::uint32_t correlation = 0;
    std::uint32_t index = 0;
  };

  const Trace& trace_;
  std::vector<Call> calls_;          // by correlation
  std::vector<std::uint32_t> work_;  // the correlations of device work, in order
};

}  // namespace slowdiff
