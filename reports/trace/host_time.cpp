#include "reports/trace/host_time.hpp"

#include <map>
#include <optional>
#include <set>
#include <utility>

#include "reports/model/trace_names.hpp"
#include "reports/trace/tally.hpp"

namespace slowdiff {
namespace {

using Waits = std::vector<TimeInterval>;

struct Thread {
  std::vector<std::uint32_t> events;  // indices of its ranges and API calls
  Waits waits;                        // while the GPU waited for this thread's next launch
  bool is_helper = false;
};

// The threads that run the steps or, in a trace without steps, the one with most time in operators.
std::set<std::uint32_t> leading_tracks(const Trace& trace) {
  std::set<std::uint32_t> tracks;
  std::map<std::uint32_t, std::int64_t> operator_ns;
  for (const TraceEvent& event : trace.events) {
    if (event.kind == EventKind::step) tracks.insert(event.track);
    if (event.kind == EventKind::operation) operator_ns[event.track] += event.duration_ns();
  }
  if (!tracks.empty() || operator_ns.empty()) return tracks;
  return {std::ranges::max_element(operator_ns, {}, [](auto& sum) { return sum.second; })->first};
}

// A helper thread is in some function all the time, mostly waiting, so that its functions grow with
// the step whatever the cause.
bool is_counted(const TraceEvent& event, bool is_on_helper) {
  return is_host_range(event.kind) && !(is_on_helper && event.kind == EventKind::python_function);
}

// Of the ranges that are open at once, the one that best tells a reader what the host was doing:
// the innermost annotation, else the outermost operator or API call, else the innermost function.
const TraceEvent* more_telling(const TraceEvent* outer, const TraceEvent& inner) {
  const bool wins =
      !outer || outer->kind == EventKind::python_function || inner.kind == EventKind::annotation;
  return wins ? &inner : outer;
}

// Both are null where no range is open.
struct Open {
  const TraceEvent *event = nullptr, *label = nullptr;  // the innermost, and the most telling
  std::uint32_t index = 0;                              // of `event`
};

// Calls visit(interval, open) for each stretch in which a thread's open ranges stay the same.
template <class Visit>
void sweep(const Trace& trace, const Thread& thread, Visit visit) {
  std::vector<Open> stack;
  std::int64_t now_ns = INT64_MIN;
  const auto advance = [&](std::int64_t to_ns) {
    while (true) {
      while (!stack.empty() && stack.back().event->end_ns <= now_ns) stack.pop_back();
      if (now_ns >= to_ns) return;
      const Open top = stack.empty() ? Open{} : stack.back();
      const std::int64_t until_ns = top.event ? std::min(to_ns, top.event->end_ns) : to_ns;
      visit(TimeInterval{now_ns, until_ns}, top);
      now_ns = until_ns;
    }
  };
  for (const std::uint32_t index : thread.events) {
    const TraceEvent& event = trace.events[index];
    advance(event.start_ns);
    stack.push_back(
        {&event, more_telling(stack.empty() ? nullptr : stack.back().label, event), index});
  }
  advance(INT64_MAX);
}

class HostTime {
 public:
  HostTime(Trace& trace, const Launches& launches, const IntervalSet& windows, WorkTally& work)
      : trace_(trace),
        launches_(launches),
        windows_(windows),
        work_(work),
        unmarked_(trace.names.id(idle_outside_ranges)),
        queued_(trace.names.id(idle_with_work_queued)) {}

  void fill(GpuActivity& activity) {
    counts_operators_ = !activity.has_device_events;
    split_by_thread();
    if (activity.has_device_events) find_gaps();
    // A helper thread, such as autograd's, has no range open while it waits for the main one.
    Thread& main = threads_[main_track_.value_or(0)];
    for (auto& [track, thread] : threads_) {
      if (&thread != &main) attribute(thread, main.waits);
    }
    std::ranges::sort(main.waits, {}, &TimeInterval::start_ns);
    Waits unmarked;
    attribute(main, unmarked);
    for (const TimeInterval& wait : unmarked) charge(idle_, unmarked_, wait.duration_ns());

    activity.ranges = ranges_.ranked(trace_.names);
    activity.idle = idle_.ranked(trace_.names);
    activity.stalls = stalls_.ranked(trace_.names);
  }

 private:
  static void charge(Tally& tally, std::uint32_t name, std::int64_t ns) {
    if (ns <= 0) return;
    ++tally[name].count;
    tally[name].ns += static_cast<double>(ns);
  }

  void split_by_thread() {
    const std::set<std::uint32_t> leading = leading_tracks(trace_);
    std::optional<std::uint32_t> first_caller;
    std::uint32_t index = 0;
    for (const TraceEvent& event : trace_.events) {
      const std::uint32_t track = event.track;
      if (event.kind == EventKind::step && !main_track_) main_track_ = track;
      const bool is_helper = !leading.empty() && !leading.contains(track);
      if (is_host_range(event.kind) || is_api_call(event.kind)) {
        threads_[track].is_helper = is_helper;
      }
      if (is_counted(event, is_helper)) ranges_.add(event);
      if (counts_operators_ && event.kind == EventKind::operation &&
          windows_.contains(event.start_ns)) {
        work_.add_operator(index);
      }
      if (is_helper && event.kind == EventKind::operation)
        helpers_work_.add({event.start_ns, event.end_ns});
      if (is_api_call(event.kind)) {
        if (!first_caller) first_caller = track;
        if (waits_for_device(trace_.names[event.name])) syncs_.push_back(&event);
      }
      if (is_host_range(event.kind) || is_api_call(event.kind)) {
        threads_[track].events.push_back(index);
      }
      ++index;
    }
    if (!main_track_ || !threads_.contains(*main_track_)) main_track_ = first_caller;
    std::ranges::sort(syncs_, {}, &TraceEvent::end_ns);
  }

  void find_gaps() {
    if (windows_.parts().empty()) return;
    std::int64_t busy_until_ns = windows_.parts().front().start_ns;
    for (const TraceEvent& work : trace_.events) {
      if (!is_device_work(work.kind)) continue;
      if (work.start_ns > busy_until_ns)
        add_gap({busy_until_ns, work.start_ns}, launches_.of(work));
      busy_until_ns = std::max(busy_until_ns, work.end_ns);
    }
    add_gap({busy_until_ns, windows_.parts().back().end_ns}, nullptr);
  }

  // The GPU waits for the host until `launch` has queued the work that ends the gap.
  void add_gap(TimeInterval gap, const TraceEvent* launch) {
    if (gap.duration_ns() <= 0) return;
    const std::int64_t queued_ns =
        launch ? std::clamp(launch->end_ns, gap.start_ns, gap.end_ns) : gap.end_ns;
    const std::uint32_t track = launch ? std::uint32_t(launch->track) : main_track_.value_or(0);
    Waits& waits = threads_[track].waits;
    windows_.for_each_in({gap.start_ns, queued_ns},
                         [&](TimeInterval piece) { waits.push_back(piece); });
    charge(idle_, queued_, windows_.overlap_ns({queued_ns, gap.end_ns}));

    const auto sync = std::ranges::lower_bound(syncs_, gap.start_ns, {}, &TraceEvent::end_ns);
    if (sync != syncs_.end() && (*sync)->end_ns < queued_ns) {
      charge(stalls_, (*sync)->name, windows_.overlap_ns(gap));
    }
  }

  // Waits during which the thread had no range open go to `unmarked`.
  void attribute(const Thread& thread, Waits& unmarked) {
    auto first = thread.waits.begin();
    const TraceEvent* last_blamed = nullptr;
    sweep(trace_, thread, [&](TimeInterval stretch, const Open& open) {
      const auto [innermost, label, index] = open;
      if (innermost && is_counted(*innermost, thread.is_helper)) {
        // Python may only be waiting for an operator on another thread, whose time that is.
        const bool may_wait = innermost->kind == EventKind::python_function;
        ranges_[innermost->name].self_ns += static_cast<double>(
            stretch.duration_ns() - (may_wait ? helpers_work_.overlap_ns(stretch) : 0));
      }
      if (counts_operators_ && innermost && innermost->kind == EventKind::operation) {
        work_.add_operator_time(index, windows_.overlap_ns(stretch));
      }
      while (first != thread.waits.end() && first->end_ns <= stretch.start_ns) ++first;
      for (auto wait = first; wait != thread.waits.end() && wait->start_ns < stretch.end_ns;
           ++wait) {
        const TimeInterval piece{std::max(wait->start_ns, stretch.start_ns),
                                 std::min(wait->end_ns, stretch.end_ns)};
        if (!label) {
          unmarked.push_back(piece);
          continue;
        }
        work_.add_idle(label->name, index, piece.duration_ns());
        Tally::Sum& sum = idle_[label->name];
        sum.ns += static_cast<double>(piece.duration_ns());
        sum.count += std::exchange(last_blamed, label) != label;
      }
    });
  }

  const Trace& trace_;
  const Launches& launches_;
  const IntervalSet& windows_;
  WorkTally& work_;
  const std::uint32_t unmarked_, queued_;

  bool counts_operators_ = false;
  std::map<std::uint32_t, Thread> threads_;  // by track
  std::optional<std::uint32_t> main_track_;
  std::vector<const TraceEvent*> syncs_;  // by their ends
  IntervalSet helpers_work_;              // while an operator ran on a helper thread
  Tally ranges_, idle_, stalls_;
};

}  // namespace

void add_host_time(Trace& trace, const Launches& launches, const IntervalSet& windows,
                   WorkTally& work, GpuActivity& activity) {
  HostTime(trace, launches, windows, work).fill(activity);
}

}  // namespace slowdiff
