// The part of a TraceComparison that blames the host.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "reports/findings/causes/time_change.hpp"
#include "reports/findings/causes/trace_comparison.hpp"
#include "reports/findings/causes/work_change.hpp"
#include "reports/model/trace_names.hpp"

namespace slowdiff {
namespace {

constexpr double enclosing_share = 0.8;  // of the change, for a range that holds its cause
// With the framework's dispatch and a profiler's hooks. More than this has another cause.
constexpr double longest_launch_seconds = 200e-6;

}  // namespace

void TraceComparison::add_idle_time() {
  double left = moved(&GpuActivity::idle_seconds);
  TraceItems idle = items(&GpuActivity::idle), syncs = costly_syncs();
  limit_to(syncs, left - explained_by_ranges(idle));
  for (const TraceItem& sync : take_largest(syncs, least_idle_share)) {
    left -= sync.moved;
    Finding& found = add(FindingKind::gpu_sync,
                         fmt::format("{}: {} calls per {}, after which the GPU is idle for {}",
                                     sync.name, sync.counts(), change_.unit, sync.times()),
                         sync);
    add_origin(found.with("cause", "synchronisation"), work_.named(WorkKind::sync, sync.name),
               PlacedBy::count);
  }
  left -= add_allocations(left);
  left -= add_lost_graph(left);
  limit_to(idle, left);
  add_starvation(std::move(idle));
}

// The time spent in a synchronisation is the time of the work that it waits for, so it proves
// nothing. Its own cost is the idle time that follows, and only added calls can add that.
TraceItems TraceComparison::costly_syncs() const {
  TraceItems syncs = items(&GpuActivity::syncs);
  const TraceItems stalls = items(&GpuActivity::stalls);
  for (TraceItem& sync : syncs) {
    sync.moved = 0;
    const auto stall = std::ranges::find(stalls, sync.name, &TraceItem::name);
    const double more_calls = direction_ * (sync.head.count - sync.base.count);
    if (stall == stalls.end() || more_calls < nearly_one) continue;
    sync.base.seconds = stall->base.seconds;
    sync.head.seconds = stall->head.seconds;
    const PerCall& slower = slower_side(sync);
    // The calls that both sides make may be followed by far less than the added ones.
    const bool are_many = differ(sync.base.count, sync.head.count);
    sync.moved = are_many ? stall->moved
                          : std::min(stall->moved, slower.seconds * more_calls / slower.count);
  }
  return syncs;
}

// A range that got longer, and not by waiting for the GPU, is the cause of the idle time in it
// even where a synchronisation came first.
double TraceComparison::explained_by_ranges(const TraceItems& idle) const {
  double waiting = 0;
  for (const TraceItem& sync : items(&GpuActivity::syncs)) waiting += slower_side(sync).seconds;
  std::map<std::string, double> own_growth;
  for (const TraceItem& range : items(&GpuActivity::ranges)) {
    const double self = direction_ * (range.head.self_seconds - range.base.self_seconds);
    own_growth[range.name] = std::max(self, range.moved - waiting);
  }
  // An operator that synchronises, such as aten::item, is no cause beside its own call.
  const WorkGroup calls = work_.of_kind(WorkKind::sync);
  for (const WorkTotal* call : calls.slower().rows) own_growth.erase(call->origin.op);
  double sum = 0;
  for (const TraceItem& wait : idle) {
    sum += std::max(0.0, std::min(wait.moved, own_growth[wait.name]));
  }
  return sum;
}

// Freeing waits for the GPU, so these calls too cost only as much as the GPU was idle.
double TraceComparison::add_allocations(double left) {
  TraceItems calls = items(&GpuActivity::apis);
  std::erase_if(calls, [&](const TraceItem& call) {
    return !is_allocation(call.name) || !differ(call.base.count, call.head.count) ||
           direction_ * (call.head.count - call.base.count) <= 0;
  });
  limit_to(calls, left);
  if (calls.empty()) return 0;
  TraceItem all = calls.front();
  for (std::size_t i = 1; i < calls.size(); ++i) all.add(calls[i]);
  if (!matters(all.moved) ||
      !is_beyond_jitter(all.base.seconds, all.head.seconds, least_work_share))
    return 0;
  const std::string names = all.name + (calls.size() > 1 ? " and " + calls[1].name : "");
  Finding& found = add(FindingKind::gpu_idle,
                       fmt::format("{}: {} allocator calls per {}, taking {} while the GPU waits",
                                   names, all.counts(), change_.unit, all.times()),
                       all);
  add_origin(found.with("cause", "allocator"), work_.of_kind(WorkKind::allocation),
             PlacedBy::count);
  return all.moved;
}

double TraceComparison::add_lost_graph(double left) {
  const WorkGroup kernels = work_.of_kind(WorkKind::kernel);
  const WorkGroup replayed = kernels.where([](const WorkTotal& row) { return row.in_graph; });
  const WorkGroup launched = kernels.where([](const WorkTotal& row) { return !row.in_graph; });
  const double fewer = replayed.faster().count - replayed.slower().count;
  const double more = launched.slower().count - launched.faster().count;
  if (fewer <= 0 || !differ(replayed.sides[0].count, replayed.sides[1].count) ||
      more < majority * fewer) {
    return 0;
  }
  const TraceItems launches = items(&GpuActivity::apis);
  const auto replay = std::ranges::find_if(
      launches, [](const TraceItem& call) { return call.name.ends_with("GraphLaunch"); });
  const TraceItem graph{
      replay != launches.end() ? replay->name : "cudaGraphLaunch",
      {launched.sides[0].count, base_.idle_seconds / static_cast<double>(base_.calls)},
      {launched.sides[1].count, head_.idle_seconds / static_cast<double>(head_.calls)},
      std::min(left, more * longest_launch_seconds)};
  if (!matters(graph.moved)) return 0;
  Finding& found = add(
      FindingKind::gpu_idle,
      fmt::format("CUDA graph {}: {} kernels per {} are launched one by one, not by {}, and the "
                  "GPU is idle for {}",
                  direction_ > 0 ? "lost" : "gained", graph.counts(), change_.unit, graph.name,
                  graph.times()),
      graph);
  found.with("cause", "lost_graph");
  return graph.moved;
}

void TraceComparison::add_starvation(TraceItems idle) {
  const TraceItems ranges = items(&GpuActivity::ranges);
  const WorkGroup kernels = work_.of_kind(WorkKind::kernel), waits = work_.of_kind(WorkKind::idle);
  const bool has_more_launches = differ(kernels.sides[0].count, kernels.sides[1].count) &&
                                 kernels.slower().count > kernels.faster().count;
  const std::string launches =
      has_more_launches
          ? ", with " + counts_text(kernels.sides[0].count, kernels.sides[1].count) + " launches"
          : "";
  for (const TraceItem& wait : take_largest(idle, least_idle_share)) {
    std::string cause = "waiting for " + wait.name;
    if (wait.name == idle_outside_ranges) cause = "waiting for host code outside any range";
    if (wait.name == idle_with_work_queued) cause = "between launches that were already queued";
    const auto range = std::ranges::find(ranges, wait.name, &TraceItem::name);
    const bool runs_more = range != ranges.end() &&
                           std::min(range->base.count, range->head.count) > 0 &&
                           direction_ * (range->head.count - range->base.count) > 0 &&
                           differ(range->base.count, range->head.count);
    Finding& found = add(FindingKind::gpu_idle,
                         fmt::format("GPU idle, {}: {} per {}{}", cause, wait.times(), change_.unit,
                                     runs_more ? " in " + range->counts() + " runs" : launches),
                         wait);
    found.with("cause", runs_more || has_more_launches ? "more_calls" : "host");
    if (range != ranges.end() && wait.name.find("::") != std::string::npos) {
      found.with("operator", wait.name);
    }
    add_origin(found, waits.where([&](const WorkTotal& row) {
      return matching_name(row.name) == wait.name;
    }));
  }

  if (idle.empty()) return;
  TraceItem rest{.name = std::string(other_names)};
  for (const TraceItem& wait : idle) rest.add(wait);
  if (!change_.decided || rest.moved < telling_share * change_seconds_) return;
  add(FindingKind::gpu_idle,
      fmt::format("GPU idle, waiting for the host in {} ranges, led by {}: together {} per {}{}",
                  idle.size(), idle.front().name, rest.times(), change_.unit, launches),
      rest)
      .with("cause", has_more_launches ? "more_calls" : "host");
}

// Blames the ranges' own time, or else the tightest range around a change that is spread thin.
void TraceComparison::add_host_ranges() {
  TraceItems whole = items(&GpuActivity::ranges), own = whole;
  for (TraceItem& range : own) {
    range.base.seconds = range.base.self_seconds;
    range.head.seconds = range.head.self_seconds;
    range.moved = direction_ * (range.head.seconds - range.base.seconds);
  }
  limit_to(own, net(own));
  TraceItems blamed = take_largest(own, least_idle_share);

  std::erase_if(whole, [&](const TraceItem& range) {
    return range.moved < enclosing_share * change_seconds_ || range.name == other_names ||
           !is_beyond_jitter(range.base.seconds, range.head.seconds, least_idle_share);
  });
  if (gains(blamed) < majority * change_seconds_ && !whole.empty()) {
    blamed = {*std::ranges::min_element(
        whole, {}, [](const TraceItem& range) { return range.base.seconds + range.head.seconds; })};
  }
  for (const TraceItem& range : blamed) {
    std::string message =
        fmt::format("range {}: {} per {}", range.name, range.times(), change_.unit);
    if (differ(range.base.count, range.head.count)) message += " in " + range.counts() + " runs";
    add(FindingKind::hot_function, std::move(message), range);
  }
}

}  // namespace slowdiff
