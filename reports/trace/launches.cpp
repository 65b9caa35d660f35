#include "reports/trace/launches.hpp"

#include <algorithm>
#include <unordered_map>

#include "reports/model/trace_names.hpp"

namespace slowdiff {
namespace {

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != text.npos;
}

}  // namespace

bool waits_for_device(std::string_view call) {
  if (has(call, "Synchronize")) return true;
  // XLA calls every copy "MemcpyH2D" or the like, whether or not it waits.
  return has(call, "Memcpy") && !call.starts_with("Memcpy") && !has(call, "Async") &&
         !has(call, "Graph");
}

Launches::Role Launches::role_of(std::string_view call) {
  if (call.ends_with(failed_call_suffix)) return Role::other;
  if (has(call, "StreamBeginCapture")) return Role::begin_capture;
  if (has(call, "StreamEndCapture")) return Role::end_capture;
  const bool launches = has(call, "Launch") && !has(call, "HostFunc") && !has(call, "LaunchConfig");
  return launches ? Role::launch : Role::other;
}

Launches::Launches(const Trace& trace) : trace_(trace) {
  for (std::uint32_t name = 0; name < trace.names.size(); ++name) {
    roles_.push_back(role_of(trace.names[name]));
  }
  std::uint32_t index = 0;
  for (const TraceEvent& event : trace.events) {
    if (event.correlation != 0) {
      if (is_api_call(event.kind)) calls_.push_back({event.correlation, index});
      if (is_device_work(event.kind)) work_.push_back(event.correlation);
    }
    ++index;
  }
  if (!std::ranges::is_sorted(calls_)) std::ranges::sort(calls_);
  if (!std::ranges::is_sorted(work_)) std::ranges::sort(work_);
  joins_any_ = std::ranges::any_of(
      calls_, [&](Call call) { return std::ranges::binary_search(work_, call.correlation); });
}

bool Launches::is_launch(const TraceEvent& event) const {
  return is_api_call(event.kind) && roles_[event.name] == Role::launch;
}

const TraceEvent* Launches::of(const TraceEvent& work) const {
  const std::optional<std::uint32_t> index = index_of(work);
  return index ? &trace_.events[*index] : nullptr;
}

std::optional<std::uint32_t> Launches::index_of(const TraceEvent& work) const {
  const auto call = std::ranges::lower_bound(calls_, work.correlation, {}, &Call::correlation);
  if (call == calls_.end() || call->correlation != work.correlation) return std::nullopt;
  return call->index;
}

// Calls are numbered as they are made, so one that was not recorded, such as Triton's launch under
// an older PyTorch, came soon after the call with the next lower number.
std::optional<std::int64_t> Launches::time_ns(const TraceEvent& work) const {
  if (work.correlation == 0 || !joins_any_) return work.start_ns;
  const auto call = std::ranges::lower_bound(calls_, work.correlation, {}, &Call::correlation);
  if (call != calls_.end() && call->correlation == work.correlation) {
    return trace_.events[call->index].start_ns;
  }
  if (call == calls_.begin()) return std::nullopt;
  const std::int64_t next_ns =
      call == calls_.end() ? INT64_MAX : trace_.events[call->index].start_ns;
  // Work that began before the next call did not wait in a queue, and is its own best witness.
  return work.start_ns < next_ns ? work.start_ns : trace_.events[std::prev(call)->index].start_ns;
}

std::uint64_t Launches::count_without_work(TimeInterval window) const {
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
    const Role role = roles_[event.name];
    if (role == Role::other) continue;
    int& captures = captures_by_process[trace_.track(event.track).process];
    if (role == Role::begin_capture) ++captures;
    if (role == Role::end_capture && captures > 0) --captures;
    if (captures > 0 || role != Role::launch || !window.contains(event.start_ns)) continue;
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
