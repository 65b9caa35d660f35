#include "reports/trace/steps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <unordered_map>
#include <utility>

#include "reports/model/trace_names.hpp"
#include "reports/trace/named_steps.hpp"

namespace slowdiff {
namespace {

// A step at either end was cut short if it is this much shorter than every other, and does less.
constexpr double short_share = 0.9;
// A last step that is this much shorter was cut, whatever it does.
constexpr double stub_share = 0.1;
// With more than this many steps' worth of work left when the last step ends, the time at which
// work ran does not tell whose it was.
constexpr double most_steps_behind = 1.5;
// Where no launch would show a lost kernel, this share of steps without work is taken to show it.
constexpr double suspect_empty_share = 0.25;

// One step can appear on several threads or streams at once.
std::vector<TimeInterval> marked_steps(const Trace& trace) {
  std::vector<TimeInterval> steps;
  for (const TraceEvent& event : trace.events) {
    if (event.kind != EventKind::step) continue;
    const bool repeats =
        !steps.empty() && event.start_ns + event.duration_ns() / 2 < steps.back().end_ns;
    if (!repeats) steps.push_back(event.interval());
  }
  return steps;
}

TimeInterval whole_span(const Trace& trace) {
  TimeInterval span = trace.events.front().interval();
  for (const TraceEvent& event : trace.events) span.end_ns = std::max(span.end_ns, event.end_ns);
  return span;
}

bool gpu_runs_far_behind(const Trace& trace, const std::vector<TimeInterval>& steps) {
  Coverage all, late;
  for (const TraceEvent& event : trace.events) {
    if (!is_device_work(event.kind) || event.start_ns < steps.front().start_ns) continue;
    all.add(event.interval());
    if (event.start_ns >= steps.back().end_ns) late.add(event.interval());
  }
  return static_cast<double>(late.duration_ns()) * static_cast<double>(steps.size()) >
         most_steps_behind * static_cast<double>(all.duration_ns());
}

// Steps are numbered from 1, and 0 stands for all that came before them. Work that was launched
// between steps or after them has no owner.
std::optional<std::size_t> owner_of(const TraceEvent& work, const Trace& trace,
                                    const Launches& launches, const std::vector<Step>& steps) {
  const bool on_device = trace.step_source == StepSource::device;
  const auto time_ns = on_device ? work.start_ns : launches.time_ns(work);
  if (!time_ns) return 0;
  const auto next = std::ranges::upper_bound(steps, *time_ns, {},
                                             [](const Step& step) { return step.host.start_ns; });
  if (next == steps.begin()) return 0;
  // With no launch to go by, work that starts between steps was queued by the one before.
  const bool by_start = !on_device && !launches.joins_any();
  if (!by_start && *time_ns > std::prev(next)->host.end_ns) return std::nullopt;
  return next - steps.begin();
}

void add_step_work(const Trace& trace, const Launches& launches, std::vector<Step>& steps) {
  struct Stream {
    std::size_t owner = 0;
    std::int64_t end_ns = INT64_MIN;
  };
  std::unordered_map<std::uint32_t, Stream> streams;  // the latest work on each, by track
  for (const TraceEvent& work : trace.events) {
    if (!is_device_work(work.kind)) continue;
    const auto owner = owner_of(work, trace, launches, steps);
    if (!owner) continue;
    const Stream before = std::exchange(streams[work.track], {*owner, work.end_ns});
    if (*owner == 0) continue;
    Step& step = steps[*owner - 1];
    step.work.add(work.interval());
    step.first_work_ns = std::min(step.first_work_ns, work.start_ns);
    ++step.work_count;
    if (before.owner >= *owner) continue;
    step.queued_until_ns = std::max(step.queued_until_ns, std::min(before.end_ns, work.start_ns));
  }
  // A step can also wait for another stream. It did not if it started before that had finished.
  for (std::size_t i = 1; i < steps.size(); ++i) {
    const std::int64_t earlier_end_ns = steps[i - 1].work.end_ns();
    Step& step = steps[i];
    if (earlier_end_ns > (step.work_count > 0 ? step.first_work_ns : step.host.end_ns)) continue;
    step.queued_until_ns = std::max(step.queued_until_ns, earlier_end_ns);
  }
}

void count_host_events(const Trace& trace, const Launches& launches, std::vector<Step>& steps) {
  auto step = steps.begin();
  for (const TraceEvent& event : trace.events) {
    while (step != steps.end() && step->host.end_ns <= event.start_ns) ++step;
    if (step == steps.end()) return;
    if (event.start_ns < step->host.start_ns) continue;
    step->launch_count += launches.is_launch(event);
    step->range_count +=
        is_host_range(event.kind) && event.duration_ns() < step->host.duration_ns();
  }
}

std::uint32_t gpu_load(const Step& step) {
  return std::max(step.work_count, step.launch_count);
}

bool uses_gpu(const Step& step) {
  return gpu_load(step) > 0;
}

double length_of(const Step& step) {
  return static_cast<double>(step.own_time().duration_ns());
}

// One other step is too little to judge a length by, since that one may have warmed up.
bool is_cut_short(const Step& step, std::span<const Step> others, double stub) {
  const bool on_gpu = std::ranges::any_of(others, uses_gpu);
  const auto load = [&](const Step& any) { return on_gpu ? gpu_load(any) : any.range_count; };
  const std::uint32_t least_load = load(std::ranges::min(others, {}, load));
  const double shortest = length_of(std::ranges::min(others, {}, length_of));
  const bool is_short = length_of(step) < short_share * shortest;
  if (load(step) == 0 && least_load > 0 && (on_gpu || is_short)) return true;
  return others.size() > 1 &&
         ((load(step) < least_load && is_short) || length_of(step) < stub * shortest);
}

void drop_cut_steps(Steps& steps) {
  std::vector<Step>& all = steps.all;
  if (all.size() > 1 && is_cut_short(all.back(), {all.begin(), all.end() - 1}, stub_share)) {
    steps.kept.end_ns = all.back().host.start_ns;
    all.pop_back();
    steps.notes.emplace_back("the last step was cut short, and is left out");
  }
  if (all.size() > 2 && is_cut_short(all.front(), {all.begin() + 1, all.end()}, 0)) {
    all.erase(all.begin());
    steps.kept.start_ns = all.front().host.start_ns;
    steps.notes.emplace_back("the first step was cut short, and is left out");
  }
}

// A profiler whose buffer is full stops recording the GPU, launches included, and goes on with the
// host.
void flag_steps_without_records(const std::vector<Step>& steps, const Launches& launches,
                                Trace& trace) {
  const auto empty = steps.size() - std::ranges::count_if(steps, uses_gpu);
  if (empty < 2 || empty == steps.size()) return;
  const bool are_many =
      static_cast<double>(empty) >= suspect_empty_share * static_cast<double>(steps.size());
  if (std::ranges::is_partitioned(steps, uses_gpu) || (are_many && !launches.joins_any())) {
    trace.incomplete.push_back(
        fmt::format("{} of {} steps have no GPU records", empty, steps.size()));
  }
}

Step whole_trace_as_step(const Trace& trace) {
  Step step{.host = whole_span(trace)};
  for (const TraceEvent& event : trace.events) {
    if (is_device_work(event.kind)) step.work.add(event.interval());
  }
  return step;
}

}  // namespace

Steps find_steps(Trace& trace, const Launches& launches) {
  Steps steps;
  std::vector<TimeInterval> intervals = marked_steps(trace);
  if (intervals.empty()) {
    NamedSteps named = find_named_steps(trace);
    if (named.intervals.empty()) {
      return {.all = {whole_trace_as_step(trace)},
              .notes = {"the trace has no profiler steps, so its time is its whole span"},
              .is_whole_trace = true};
    }
    intervals = std::move(named.intervals);
    steps.notes.push_back(fmt::format("its steps are the ranges named \"{}\"", named.name));
  }
  if (trace.step_source == StepSource::host && !launches.joins_any() &&
      gpu_runs_far_behind(trace, intervals)) {
    steps.turns = intervals.size();
    intervals = {{intervals.front().start_ns, intervals.back().end_ns}};
    steps.notes.emplace_back(
        "the GPU runs behind the host, and the trace has no launches to tie its work to steps, so "
        "its time is their mean");
  }
  for (const TimeInterval& interval : intervals) steps.all.push_back({.host = interval});
  add_step_work(trace, launches, steps.all);
  if (trace.step_source != StepSource::timed_regions) {
    count_host_events(trace, launches, steps.all);
    drop_cut_steps(steps);
    flag_steps_without_records(steps.all, launches, trace);
  }
  return steps;
}

std::optional<std::size_t> step_of(const TraceEvent& work, const Trace& trace,
                                   const Launches& launches, const Steps& steps) {
  if (steps.is_whole_trace) return 0;
  const std::size_t owner = owner_of(work, trace, launches, steps.all).value_or(0);
  const bool is_of_cut_step = !launches.joins_any() && work.start_ns >= steps.kept.end_ns;
  return owner == 0 || is_of_cut_step ? std::nullopt : std::optional(owner - 1);
}

}  // namespace slowdiff
