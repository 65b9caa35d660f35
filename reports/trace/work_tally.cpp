#include "reports/trace/work_tally.hpp"

#include <algorithm>
#include <utility>

#include "reports/model/trace_names.hpp"
#include "reports/trace/occupancy.hpp"
#include "reports/trace/tally.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t most_rows = 1000;
// More than these are merged before their names are spelled out, which takes far more memory.
constexpr std::size_t most_keys = 20 * most_rows;

WorkKind kind_of_work(EventKind kind) {
  if (kind == EventKind::kernel) return WorkKind::kernel;
  return kind == EventKind::copy ? WorkKind::copy : WorkKind::memset;
}

}  // namespace

std::vector<Collective> WorkTally::add_steps(const Steps& steps) {
  std::vector<std::optional<WorkKind>> call_kinds(trace_.names.size());
  std::vector<bool> is_collective(trace_.names.size()), counted_calls(trace_.events.size());
  for (std::uint32_t id = 0; id < trace_.names.size(); ++id) {
    const std::string& name = trace_.names[id];
    if (waits_for_device(name)) call_kinds[id] = WorkKind::sync;
    if (is_allocation(name)) call_kinds[id] = WorkKind::allocation;
    is_collective[id] = is_collective_kernel(name);
  }

  std::vector<Collective> collectives;
  std::uint32_t index = 0;
  for (const TraceEvent& event : trace_.events) {
    if (is_api_call(event.kind) && call_kinds[event.name] && steps.kept.contains(event.start_ns)) {
      add_call(event, index, *call_kinds[event.name]);
    }
    ++index;
    if (!is_device_work(event.kind)) continue;
    const std::optional<std::size_t> step = step_of(event, trace_, launches_, steps);
    if (!step) continue;
    add_work(event, counted_calls);
    if (!is_collective[event.name]) continue;
    const std::string& group = trace_.names[trace_.kernel_details[event.detail].group];
    collectives.push_back({trace_.names[event.name] + group, *step, event.correlation,
                           to_seconds(static_cast<double>(event.duration_ns()))});
  }
  std::ranges::stable_sort(collectives, {}, &Collective::launch_order);
  return collectives;
}

void WorkTally::add_work(const TraceEvent& work, std::vector<bool>& counted_calls) {
  Key key{.kind = kind_of_work(work.kind), .name = work.name, .detail = work.detail};
  if (work.detail != 0) key.stream = work.track;
  bool begins_call = false;
  if (const std::optional<std::uint32_t> launch = launches_.index_of(work)) {
    key.context = origins_.context_of(*launch);
    key.in_graph = contains(trace_.names[trace_.events[*launch].name], "GraphLaunch");
    const std::uint32_t call = origins_.call_of(*launch);
    begins_call =
        work.kind == EventKind::kernel && call != Origins::no_call && !counted_calls[call];
    if (begins_call) counted_calls[call] = true;
  }
  if (const std::uint32_t op = trace_.kernel_details[work.detail].op) {
    key.context.op = op;
    begins_call = true;
  }
  Sum& sum = sums_[key];
  ++sum.count;
  sum.calls += begins_call;
  sum.ns += static_cast<double>(work.duration_ns());
}

// "aten::item" tells a reader more than the "aten::_local_scalar_dense" inside it.
void WorkTally::add_call(const TraceEvent& call, std::uint32_t index, WorkKind kind) {
  Key key{.kind = kind, .name = call.name, .context = origins_.context_of(index)};
  if (key.context.called_op != 0) key.context.op = key.context.called_op;
  key.context.inputs = 0;
  Sum& sum = sums_[key];
  ++sum.count;
  sum.ns += static_cast<double>(call.duration_ns());
}

void WorkTally::add_idle(std::uint32_t label, std::uint32_t event, std::int64_t ns) {
  const std::uint32_t frame = origins_.context_of(event).frame;
  if (frame == 0) return;  // GpuActivity::idle has all that is known then
  sums_[{.kind = WorkKind::idle, .name = label, .context = {.frame = frame}}].ns +=
      static_cast<double>(ns);
}

// As a GPU's kernels do, the operators that do the work count for the one that Python called.
WorkTally::Sum& WorkTally::operator_sum(std::uint32_t event) {
  Key key{.kind = WorkKind::host_operator,
          .name = trace_.events[event].name,
          .context = origins_.context_of(event)};
  if (key.context.called_op != 0) {
    key.context.op = key.context.called_op;
    key.context.inputs = key.context.called_inputs;
  }
  return sums_[key];
}

void WorkTally::add_operator(std::uint32_t event) {
  const TraceEvent& call = trace_.events[event];
  Sum& sum = operator_sum(event);
  ++sum.count;
  std::int64_t& until_ns = called_until_ns_.try_emplace(call.track, INT64_MIN).first->second;
  if (call.start_ns < until_ns) return;
  ++sum.calls;
  if (origins_.context_of(event).called_op != 0) until_ns = call.end_ns;
}

void WorkTally::add_operator_time(std::uint32_t event, std::int64_t ns) {
  if (ns > 0) operator_sum(event).ns += static_cast<double>(ns);
}

WorkTotal WorkTally::total_of(const Key& key, const Sum& sum) const {
  WorkTotal total{.kind = key.kind,
                  .name = stable_name(trace_.names[key.name]),
                  .origin = origin_of(key.context, trace_),
                  .launch = trace_.kernel_details[key.detail].launch,
                  .in_graph = key.in_graph,
                  .count = sum.count,
                  .calls = sum.calls,
                  .seconds = to_seconds(sum.ns)};
  if (key.kind == WorkKind::host_operator)
    total.origin.strides = trace_.inputs(key.context.inputs).strides;
  if (!total.launch) return total;
  const auto device = trace_.device_limits.find(std::string(trace_.track(key.stream).process));
  if (device == trace_.device_limits.end()) return total;
  total.launch->local_bytes = local_bytes_of(*total.launch, device->second);
  if (const auto share = occupancy_of(*total.launch, device->second)) {
    total.launch->occupancy = share;
  }
  return total;
}

std::vector<WorkTotal> WorkTally::ranked() const {
  std::vector<const std::pair<const Key, Sum>*> order;
  for (const auto& entry : sums_) order.push_back(&entry);
  std::ranges::stable_sort(order, std::greater{}, [](auto* entry) { return entry->second.ns; });

  std::vector<WorkTotal> totals;
  std::map<Key, Sum> rest;
  for (const auto* entry : order) {
    const auto& [key, sum] = *entry;
    if (totals.size() < most_keys) {
      totals.push_back(total_of(key, sum));
      continue;
    }
    Key coarse{key.kind, key.in_graph, key.name, 0, 0, {.op = key.context.op}};
    if (rest.size() >= most_keys && !rest.contains(coarse)) coarse = {key.kind, key.in_graph};
    Sum& into = rest[coarse];
    into = {into.count + sum.count, into.calls + sum.calls, into.ns + sum.ns};
  }
  for (const auto& [key, sum] : rest) totals.push_back(total_of(key, sum));
  return merged(std::move(totals), most_rows);
}

}  // namespace slowdiff
