#include "reports/trace/analysis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "reports/model/trace_names.hpp"
#include "reports/stats/metric.hpp"
#include "reports/trace/host_time.hpp"
#include "reports/trace/invalid_work.hpp"
#include "reports/trace/launches.hpp"
#include "reports/trace/steps.hpp"
#include "reports/trace/tally.hpp"
#include "support/secrets.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t most_drawn_spans = 400;
constexpr std::size_t longest_drawn_name = 160;

// Returns the times at which the GPU was busy.
IntervalSet add_device_totals(const Trace& trace, GpuActivity& activity) {
  Tally kernels, copies, memsets;
  IntervalSet busy;
  Coverage computing;
  for (const TraceEvent& event : trace.events) {
    if (!is_device_work(event.kind)) continue;
    busy.add(event.interval());
    if (event.kind == EventKind::kernel) {
      computing.add(event.interval());
      kernels.add(event);
    } else {
      (event.kind == EventKind::copy ? copies : memsets).add(event);
    }
  }
  activity.has_device_events = !busy.parts().empty();
  activity.busy_seconds = to_seconds(busy.duration_ns());
  activity.kernel_count = kernels.total().count;
  activity.kernel_seconds = to_seconds(kernels.total().ns);
  activity.kernel_union_seconds = to_seconds(computing.duration_ns());
  activity.kernels = kernels.ranked(trace.names);
  activity.copy_count = copies.total().count;
  activity.copy_bytes = copies.total().bytes;
  activity.copy_seconds = to_seconds(copies.total().ns);
  activity.copies = copies.ranked(trace.names);
  activity.memset_count = memsets.total().count;
  activity.memset_seconds = to_seconds(memsets.total().ns);
  return busy;
}

void add_api_totals(const Trace& trace, GpuActivity& activity) {
  Tally syncs, others;
  std::unordered_map<std::uint32_t, std::int64_t> in_runtime_until_ns;  // by track
  for (const TraceEvent& event : trace.events) {
    if (!is_api_call(event.kind)) continue;
    auto& until_ns = in_runtime_until_ns.try_emplace(event.track, INT64_MIN).first->second;
    if (event.kind == EventKind::runtime_call) {
      ++activity.runtime_call_count;
      until_ns = event.end_ns;
    } else {
      ++activity.driver_call_count;
      if (event.end_ns <= until_ns) continue;  // its time is the runtime call's
    }
    (waits_for_device(trace.names[event.name]) ? syncs : others).add(event);
  }
  activity.syncs = syncs.ranked(trace.names);
  activity.apis = others.ranked(trace.names);
}

void add_losses(const Trace& trace, std::uint64_t lone_launches, GpuActivity& activity) {
  activity.dropped_count = trace.dropped_count;
  activity.invalid_count = trace.invalid_count;
  activity.incomplete = trace.incomplete;
  const auto note = [&](std::uint64_t count, const char* one, const char* many) {
    if (count == 0) return;
    activity.incomplete.push_back(fmt::format("{} {}", count, count == 1 ? one : many));
  };
  // Work that was left out as invalid leaves its launch behind.
  note(lone_launches - std::min(lone_launches, trace.invalid_count),
       "launch has no kernel in the trace", "launches have no kernel in the trace");
  note(trace.dropped_count, "record was dropped", "records were dropped");
  note(trace.invalid_count, "event has an invalid time and was left out",
       "events have invalid times and were left out");
}

TimelineSpan drawn(const Trace& trace, const TraceEvent& event, TimeInterval window) {
  const std::string& name = trace.names[event.name];
  TimelineSpan span{.category = "range", .name = masked_start(name, longest_drawn_name)};
  if (event.kind == EventKind::kernel) span.category = "kernel";
  if (event.kind == EventKind::copy) span.category = "copy";
  if (event.kind == EventKind::memset) span.category = "memset";
  if (is_api_call(event.kind)) span.category = waits_for_device(name) ? "sync" : "api";

  const std::string_view thread = trace.track(event.track).thread;
  const char* const prefix = is_device_work(event.kind) ? "stream " : "thread ";
  span.track = (thread.starts_with(prefix) ? "" : prefix) + std::string(thread);
  const std::int64_t start_ns = std::max(event.start_ns, window.start_ns);
  span.start_seconds = to_seconds(start_ns - window.start_ns);
  span.seconds = to_seconds(std::min(event.end_ns, window.end_ns) - start_ns);
  return span;
}

// The longest events in `window`, of the device and of the host in equal numbers.
std::vector<TimelineSpan> excerpt(const Trace& trace, TimeInterval window) {
  std::vector<const TraceEvent*> device, host;
  const auto longer = [](const TraceEvent* left, const TraceEvent* right) {
    return left->duration_ns() > right->duration_ns();
  };
  for (const TraceEvent& event : trace.events) {
    if (event.start_ns >= window.end_ns) break;
    const bool on_host = is_api_call(event.kind) || event.kind == EventKind::annotation ||
                         event.kind == EventKind::operation;
    if (event.end_ns <= window.start_ns || !(on_host || is_device_work(event.kind))) continue;
    auto& heap = on_host ? host : device;
    const bool full = heap.size() == most_drawn_spans / 2;
    if (full && !longer(&event, heap.front())) continue;
    if (full) {
      std::pop_heap(heap.begin(), heap.end(), longer);
      heap.pop_back();
    }
    heap.push_back(&event);
    std::push_heap(heap.begin(), heap.end(), longer);
  }

  host.insert(host.end(), device.begin(), device.end());
  std::ranges::sort(host, {},
                    [](auto* event) { return std::pair(event->start_ns, -event->end_ns); });
  std::vector<TimelineSpan> spans;
  for (const TraceEvent* event : host) spans.push_back(drawn(trace, *event, window));
  return spans;
}

TimeInterval median_step(std::vector<Step> steps) {
  const auto middle = steps.begin() + static_cast<std::ptrdiff_t>((steps.size() - 1) / 2);
  std::ranges::nth_element(steps, middle, {},
                           [](const Step& step) { return step.own_time().duration_ns(); });
  return middle->own_time();
}

// The models that did the work, without their indices, which say nothing about speed.
void add_devices(const Trace& trace, Environment& environment) {
  std::set<std::uint32_t> streams;
  for (const TraceEvent& event : trace.events) {
    if (is_device_work(event.kind)) streams.insert(event.track);
  }
  std::set<std::string_view> used;
  for (const std::uint32_t stream : streams) used.insert(trace.track(stream).process);
  std::set<std::string> in_use, present;
  for (const auto& [id, name] : trace.device_names) {
    if (name.empty()) continue;
    present.insert(name);
    if (used.contains(id)) in_use.insert(name);
  }
  for (const std::string& name : in_use.empty() ? present : in_use) {
    std::string& models = environment["gpu.name"];
    models += (models.empty() ? "" : ", ") + name;
  }
}

void measure(Trace& trace, Case& measured) {
  const Launches launches(trace);
  Steps steps = find_steps(trace, launches);
  measured.notes = std::move(steps.notes);
  measured.whole_trace = steps.is_whole_trace;
  IntervalSet windows;
  for (const Step& step : steps.all) windows.add({step.host.start_ns, step.own_time().end_ns});

  GpuActivity& activity = *measured.gpu;
  activity.calls = steps.all.size() * steps.turns * trace.calls_per_step;
  const IntervalSet busy = add_device_totals(trace, activity);
  ProcessRun& run = measured.processes.emplace_back();
  const auto calls = static_cast<double>(steps.turns * trace.calls_per_step);
  for (const Step& step : steps.all) {
    run.samples.push_back(to_seconds(step.own_time().duration_ns()) / calls);
    if (!activity.has_device_events) continue;
    run.gpu_samples.push_back(to_seconds(step.work.duration_ns()) / calls);
  }
  run.kernel_samples = run.gpu_samples;
  measured.seconds = estimate(measured, "wall");

  std::int64_t idle_ns = windows.duration_ns();
  for (const TimeInterval& window : windows.parts()) idle_ns -= busy.overlap_ns(window);
  activity.span_seconds = to_seconds(idle_ns + busy.duration_ns());
  if (activity.has_device_events) activity.idle_seconds = to_seconds(idle_ns);

  add_api_totals(trace, activity);
  WorkTally work(trace, launches);
  activity.collectives = work.add_steps(steps);
  add_host_time(trace, launches, windows, work, activity);
  activity.work = work.ranked();
  add_losses(trace, launches.count_without_work(steps.kept), activity);
  activity.timeline = excerpt(trace, median_step(std::move(steps.all)));
}

}  // namespace

void sort_events(Trace& trace) {
  const auto earlier = [](const TraceEvent& left, const TraceEvent& right) {
    if (left.start_ns != right.start_ns) return left.start_ns < right.start_ns;
    if (left.end_ns != right.end_ns) return left.end_ns > right.end_ns;
    return is_api_call(left.kind) < is_api_call(right.kind);
  };
  std::sort(trace.events.begin(), trace.events.end(), earlier);
}

void keep_regions(Trace& trace, const std::vector<TimeInterval>& regions) {
  IntervalSet inside;
  for (const TimeInterval& region : regions) inside.add(region);

  const Launches launches(trace);
  std::deque<TraceEvent> kept;
  for (TraceEvent event : trace.events) {
    const TraceEvent* launch = is_device_work(event.kind) ? launches.of(event) : nullptr;
    if (!inside.contains(launch ? launch->start_ns : event.start_ns)) continue;
    if (event.kind == EventKind::step) event.kind = EventKind::annotation;
    kept.push_back(event);
  }
  trace.events = std::move(kept);
  if (trace.events.empty()) return;

  trace.step_source = StepSource::timed_regions;
  const std::uint32_t track = trace.track_id("slowdiff", "timed regions");
  std::size_t number = 0;
  for (const TimeInterval& region : regions) {
    const std::uint32_t name = trace.names.id(fmt::format("{}#{}", step_prefix, number++));
    TraceEvent step{.start_ns = region.start_ns, .end_ns = region.end_ns, .name = name};
    step.track = track;
    step.kind = EventKind::step;
    trace.events.push_back(step);
  }
}

Report trace_report(Trace& trace) {
  std::erase_if(trace.events, [](const TraceEvent& event) {
    return event.kind == EventKind::mark || event.kind == EventKind::device_wait;
  });
  sort_events(trace);
  drop_invalid_work(trace);
  Report report{.environment = trace.environment};
  add_devices(trace, report.environment);

  Case& measured = report.cases.emplace_back();
  measured.id = measured.scenario = trace_scenario;
  GpuActivity& activity = measured.gpu.emplace();
  if (trace.events.empty()) {
    add_losses(trace, 0, activity);
  } else {
    measure(trace, measured);
  }
  return report;
}

}  // namespace slowdiff
