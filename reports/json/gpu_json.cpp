#include <algorithm>

#include "reports/json/codec.hpp"
#include "reports/model/names.hpp"

namespace slowdiff::json {

void describe(Codec& codec, NamedTotal& total) {
  codec.always("name", total.name);
  codec.always("count", total.count);
  codec.always("seconds", total.seconds);
  codec.field("bytes", total.bytes);
  codec.field("self_seconds", total.self_seconds);
}

void describe(Codec& codec, TimelineSpan& span) {
  codec.always("track", span.track);
  codec.always("category", span.category);
  codec.always("name", span.name);
  codec.always("start_seconds", span.start_seconds);
  codec.always("seconds", span.seconds);
}

Value encode(const Extent& extent) {
  return std::move(Value::array().push(extent.x).push(extent.y).push(extent.z));
}

void decode(const Field& field, Extent& extent) {
  std::vector<std::uint32_t> sizes;
  decode(field, sizes);
  if (sizes.size() != 3) field.must_be("three sizes, as [x, y, z]");
  extent = {sizes[0], sizes[1], sizes[2]};
}

void describe(Codec& codec, KernelLaunch& launch) {
  codec.field("grid", launch.grid);
  codec.field("block", launch.block);
  codec.field("registers", launch.registers);
  codec.field("shared_bytes", launch.shared_bytes);
  codec.field("local_bytes", launch.local_bytes);
  codec.field("local_total_bytes", launch.local_total_bytes);
  codec.field("occupancy", launch.occupancy);
}

void describe(Codec& codec, WorkTotal& total) {
  std::string kind = work_kind_names[static_cast<std::size_t>(total.kind)];
  codec.required("kind", kind);
  const auto* known = std::ranges::find(work_kind_names, kind);
  if (known == work_kind_names.end()) (*codec.input())["kind"].must_be("a kind of work");
  total.kind = WorkKind(known - work_kind_names.begin());
  codec.always("name", total.name);
  codec.field("operator", total.origin.op);
  codec.field("shapes", total.origin.shapes);
  codec.field("types", total.origin.types);
  codec.field("strides", total.origin.strides);
  codec.field("forward_operator", total.origin.forward_op);
  codec.field("range", total.origin.range);
  codec.field("module", total.origin.module);
  codec.field("source", total.origin.source);
  codec.field("launch", total.launch);
  codec.field("in_graph", total.in_graph);
  codec.field("count", total.count);
  codec.field("calls", total.calls);
  codec.always("seconds", total.seconds);
}

void describe(Codec& codec, RankActivity& rank) {
  codec.always("rank", rank.rank);
  codec.always("step_seconds", rank.step_seconds);
  codec.always("communication_seconds", rank.communication_seconds);
  codec.always("waiting_seconds", rank.waiting_seconds);
  codec.always("awaited_seconds", rank.awaited_seconds);
  codec.always("gpu", rank.gpu);
}

void describe(Codec& codec, GpuActivity& gpu) {
  codec.always("calls", gpu.calls);
  codec.field("span_seconds", gpu.span_seconds);
  if (const Field* input = codec.input()) {
    gpu.has_device_events = (*input)["kernel_count"] || (*input)["copy_count"];
  }
  if (gpu.has_device_events) {
    codec.always("kernel_count", gpu.kernel_count);
    codec.always("kernel_seconds", gpu.kernel_seconds);
    codec.always("kernel_union_seconds", gpu.kernel_union_seconds);
    codec.always("copy_count", gpu.copy_count);
    codec.always("copy_bytes", gpu.copy_bytes);
    codec.always("copy_seconds", gpu.copy_seconds);
    codec.always("memset_count", gpu.memset_count);
    codec.always("memset_seconds", gpu.memset_seconds);
    codec.always("busy_seconds", gpu.busy_seconds);
    codec.always("idle_seconds", gpu.idle_seconds);
  }
  codec.field("runtime_call_count", gpu.runtime_call_count);
  codec.field("driver_call_count", gpu.driver_call_count);
  codec.field("dropped_count", gpu.dropped_count);
  codec.field("invalid_count", gpu.invalid_count);
  codec.field("incomplete", gpu.incomplete);
  codec.field("kernels", gpu.kernels);
  codec.field("copies", gpu.copies);
  codec.field("syncs", gpu.syncs);
  codec.field("apis", gpu.apis);
  codec.field("ranges", gpu.ranges);
  codec.field("idle", gpu.idle);
  codec.field("stalls", gpu.stalls);
  codec.field("timeline", gpu.timeline);
  codec.field("work", gpu.work);
  codec.field("ranks", gpu.ranks);
}

}  // namespace slowdiff::json
