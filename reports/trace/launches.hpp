#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "reports/trace/trace.hpp"

namespace slowdiff {

// Whether the API call of this name holds the host until the GPU has caught up.
bool waits_for_device(std::string_view call);

// Joins device work to the API calls that launched it. The trace's events must outlive it, in the
// same order.
class Launches {
 public:
  explicit Launches(const Trace& trace);

  // Whether the event is a call that launches a kernel or a graph.
  bool is_launch(const TraceEvent& event) const;
  // Whether any work has its launch in the trace.
  bool joins_any() const { return joins_any_; }

  // Null if the call is not in the trace.
  const TraceEvent* of(const TraceEvent& work) const;
  std::optional<std::uint32_t> index_of(const TraceEvent& work) const;
  // When the work was launched, as nearly as is known; absent if that was before the first call.
  std::optional<std::int64_t> time_ns(const TraceEvent& work) const;

  // Launches in `window` whose work is not in the trace, whose events must be sorted.
  std::uint64_t count_without_work(TimeInterval window) const;

 private:
  enum class Role : std::uint8_t { other, launch, begin_capture, end_capture };
  struct Call {
    std::uint32_t correlation = 0;
    std::uint32_t index = 0;
    auto operator<=>(const Call&) const = default;
  };

  static Role role_of(std::string_view call);

  const Trace& trace_;
  std::vector<Role> roles_;          // by name
  std::vector<Call> calls_;          // by correlation
  std::vector<std::uint32_t> work_;  // the correlations of device work, in order
  bool joins_any_ = false;
};

}  // namespace slowdiff
