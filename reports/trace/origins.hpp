#pragma once

#include <vector>

#include "reports/model/gpu_work.hpp"
#include "reports/trace/trace.hpp"

namespace slowdiff {

// What a thread was in, as ids of the trace's names and inputs; 0 where it was in none.
struct HostContext {
  std::uint32_t op = 0, inputs = 0, forward_op = 0;
  // The outermost of PyTorch's, which is the one that Python called.
  std::uint32_t called_op = 0, called_inputs = 0;
  std::uint32_t range = 0, module = 0, outer_module = 0, frame = 0;

  auto operator<=>(const HostContext&) const = default;
};

Origin origin_of(const HostContext& context, const Trace& trace);

// The context of each event of the host, itself included. The trace's events must be sorted, and
// keep their order.
class Origins {
 public:
  static constexpr std::uint32_t no_call = UINT32_MAX;

  explicit Origins(const Trace& trace);

  const HostContext& context_of(std::uint32_t event) const {
    return contexts_[entries_[event].context];
  }
  // The index of the innermost operator's event.
  std::uint32_t call_of(std::uint32_t event) const { return entries_[event].call; }

 private:
  class Builder;
  struct Entry {
    std::uint32_t context = 0;
    std::uint32_t call = no_call;
  };

  std::vector<Entry> entries_;  // by event
  std::vector<HostContext> contexts_;
};

}  // namespace slowdiff
