#include "reports/json/codec.hpp"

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
}

}  // namespace slowdiff::json
