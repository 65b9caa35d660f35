#include "reports/trace/launches.hpp"

#include <algorithm>
#include <unordered_map>

namespace slowdiff {
namespace {

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != text.npos;
}

bool launches_kernels(std::string_view call) {
  return has(call, "Launch") && !has(call, "HostFunc") && !has(call, "LaunchConfig");
}

}  // namespace

bool waits_for_device(std::string_view call) {
  if (has(call, "Synchronize")) return true;
  return has(call, "Memcpy") && !has(call, "Async") && !has(call, "Graph");
}

Launches::Launches(const Trace& trace) : trace_(trace) {
  std::uint32_t index = 0;
  for (const TraceEvent& event : trace.events) {
    if (event.correlation != 0) {
      if (is_api_call(event.kind)) calls_.push_back({event.correlation, index});
      if (is_device_work(event.kind)) work_.push_back(event.correlation);
    }
    ++index;
  }
  std::stable_sort(calls_.begin(), calls_.end(),
                   [](Call left, Call right) { return left.correlation < right.correlation; });
  std::sort(work_.begin(), work_.end());
}

const TraceEvent* Launches::of(const TraceEvent& work) const {
  const auto call = std::ranges::lower_bound(calls_, work.correlation, {}, &Call::correlation);
  if (call == calls_.end() || call->correlation != work.correlation) return nullptr;
  return &trace_.events[call->index];
}

std::uint64_t Launches::count_without_work() const {
  struct Thread {
    std::int64_t launch_end_ns = INT64_MIN;
    bool launch_lacks_work = false;
  };
  std::unordered_map<std::uint32_t, Thread> threads;
  // A launch that is captured into a graph runs nothing, whichever thread makes it.
  std::unordered_map<std::string_view, int> captures_by_process;
  std::uint64_t lacking = 0, unjoined_launches = 0, unjoined_kernels = 0;

  for (const TraceEvent& event : trace_.events) {
    unjoined_kernels += event.kind == EventKind::kernel && event.correlation == 0;
    if (!is_api_call(event.kind)) continue;
    const std::string& name = trace_.names[event.name];
    int& captures = captures_by_process[trace_.track(event.track).process];
    if (has(name, "StreamBeginCapture")) ++captures;
    if (has(name, "StreamEndCapture") && captures > 0) --captures;
    if (captures > 0 || !launches_kernels(name)) continue;
    if (event.correlation == 0) {
      ++unjoined_launches;
      continue;
    }

    const bool has_work = std::binary_search(work_.begin(), work_.end(), event.correlation);
    Thread& thread = threads[event.track];
    // The runtime launches through the driver, and either call may carry the kernel's number.
    const bool nested = event.end_ns <= thread.launch_end_ns;
    if (!nested) {
      thread = {event.end_ns, !has_work};
      lacking += !has_work;
    } else if (has_work && thread.launch_lacks_work) {
      thread.launch_lacks_work = false;
      --lacking;
    }
  }
  lacking += unjoined_launches;
  return lacking - std::min(lacking, unjoined_kernels);
}

}  // namespace slowdiff
