#include "reports/trace/invalid_work.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "reports/trace/launches.hpp"

namespace slowdiff {
namespace {

// A stream runs its work in turn. Neighbours can overlap a little, by dependent launch or by the
// clock's error, so a duration is false only if it is this many times the room that the work had.
constexpr std::int64_t most_overrun_factor = 4;
constexpr std::int64_t least_overrun_ns = 50'000;
// Where the evidence is weaker, it must also be this many times as long as other work.
constexpr std::int64_t dwarfing_factor = 20;
// Traces in whole microseconds round their shortest kernels to 0, and then have some this short
// too.
constexpr std::int64_t longest_rounded_ns = 2'000;
constexpr std::uint64_t kernels_per_zero_length = 10;

using Found = std::unordered_set<const TraceEvent*>;

class InvalidWork {
 public:
  explicit InvalidWork(const Trace& trace) : trace_(trace), counts_(trace.names.size()) {}

  Found find() {
    add_unset_starts();
    std::unordered_map<std::uint32_t, const TraceEvent*> latest;  // by stream
    std::vector<const TraceEvent*> overlong;
    const TraceEvent* longest = nullptr;
    std::int64_t runner_up_ns = 0;
    for (const TraceEvent& work : trace_.events) {
      if (!is_device_work(work.kind) || found_.contains(&work)) continue;
      ++counts_[work.name];
      const TraceEvent*& before = latest[work.track];
      if (before && overruns(*before, work)) overlong.push_back(before);
      before = &work;
      const TraceEvent* shorter = &work;
      if (!longest || work.duration_ns() > longest->duration_ns()) std::swap(shorter, longest);
      if (shorter) runner_up_ns = std::max(runner_up_ns, shorter->duration_ns());
    }
    add_exceptions(overlong);
    if (longest && latest[longest->track] == longest &&
        longest->duration_ns() / dwarfing_factor > runner_up_ns) {
      add_last_work(*longest);
    }
    return std::move(found_);
  }

 private:
  // Few traces need them.
  const TraceEvent* launch_of(const TraceEvent& work) {
    if (!launches_) launches_.emplace(trace_);
    return launches_->of(work);
  }

  // CUPTI writes 0 for a time that it could not get, but some tools' clocks do start at 0.
  void add_unset_starts() {
    std::unordered_map<std::uint32_t, const TraceEvent*> at_zero;  // by stream
    for (const TraceEvent& event : trace_.events) {
      if (event.start_ns > 0) return;
      const bool is_work = is_device_work(event.kind);
      if (event.start_ns == 0 && event.end_ns == 0 && (is_work || is_api_call(event.kind))) {
        found_.insert(&event);
      } else if (const TraceEvent* launch = is_work ? launch_of(event) : nullptr) {
        if (launch->start_ns > 0) found_.insert(&event);
      } else if (is_work && event.start_ns == 0 && event.correlation != 0) {
        const TraceEvent* first = at_zero.try_emplace(event.track, &event).first->second;
        if (first->correlation != event.correlation) found_.insert({first, &event});
      }
    }
  }

  bool overruns(const TraceEvent& work, const TraceEvent& next) {
    if (work.end_ns - next.end_ns < least_overrun_ns ||
        work.duration_ns() / most_overrun_factor <= next.start_ns - work.start_ns) {
      return false;
    }
    // A graph's branches run side by side, and so do streams of one number in two processes.
    if (work.correlation == next.correlation) {
      return work.correlation == 0 && work.duration_ns() / dwarfing_factor > next.duration_ns();
    }
    const TraceEvent *launch = launch_of(work), *next_launch = launch_of(next);
    return !launch || !next_launch ||
           trace_.track(launch->track).process == trace_.track(next_launch->track).process;
  }

  // A kernel that nearly always overruns is meant to: its track is no true stream.
  void add_exceptions(const std::vector<const TraceEvent*>& overlong) {
    std::unordered_map<std::uint32_t, std::uint64_t> by_name;
    for (const TraceEvent* work : overlong) ++by_name[work->name];
    for (const TraceEvent* work : overlong) {
      const std::uint64_t count = by_name[work->name];
      if (count == 1 || 2 * count <= counts_[work->name]) found_.insert(work);
    }
  }

  // A stream's last work has nothing to overrun but a synchronisation. That may be of another
  // stream, so the work must also dwarf all other work, and outlast the rest of the trace.
  void add_last_work(const TraceEvent& work) {
    const TraceEvent* launch = launch_of(work);
    if (!launch || counts_[work.name] < 2) return;
    bool was_awaited = false;
    for (const TraceEvent& event : trace_.events) {
      if (&event == &work) continue;
      if (event.end_ns - work.start_ns > work.duration_ns() / most_overrun_factor) return;
      was_awaited = was_awaited || (is_api_call(event.kind) && event.start_ns > launch->start_ns &&
                                    waits_for_device(trace_.names[event.name]));
    }
    if (was_awaited) found_.insert(&work);
  }

  const Trace& trace_;
  std::optional<Launches> launches_;
  std::vector<std::uint64_t> counts_;  // of work, by name
  Found found_;
};

void flag_lost_durations(Trace& trace) {
  std::uint64_t kernels = 0, zeros = 0;
  for (const TraceEvent& event : trace.events) {
    if (event.kind != EventKind::kernel) continue;
    if (event.duration_ns() > 0 && event.duration_ns() <= longest_rounded_ns) return;
    ++kernels;
    zeros += event.duration_ns() == 0;
  }
  if (zeros < 2 || zeros * kernels_per_zero_length < kernels) return;
  trace.incomplete.push_back(fmt::format("{} of {} kernels have no duration", zeros, kernels));
}

}  // namespace

void drop_invalid_work(Trace& trace) {
  if (const Found invalid = InvalidWork(trace).find(); !invalid.empty()) {
    // Each is tested where it lies, before any other is moved onto it.
    trace.invalid_count += std::erase_if(
        trace.events, [&](const TraceEvent& event) { return invalid.contains(&event); });
  }
  flag_lost_durations(trace);
}

}  // namespace slowdiff
