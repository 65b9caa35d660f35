#include "probes/tracing/cupti/decoder.hpp"

#include <cupti_activity.h>
#include <cupti_runtime_cbid.h>
#include <cupti_version.h>

#include <algorithm>
#include <cstring>
#include <string>

#include "reports/model/transfer_names.hpp"

namespace slowdiff {

const std::array<std::uint32_t, 8> watched_calls{
    CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000,
    CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_ptsz_v7000,
    CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernelExC_v11060,
    CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernelExC_ptsz_v11060,
    CUPTI_RUNTIME_TRACE_CBID_cudaGraphLaunch_v10000,
    CUPTI_RUNTIME_TRACE_CBID_cudaMemcpy_v3020,
    CUPTI_RUNTIME_TRACE_CBID_cudaMemcpyAsync_v3020,
    CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020,
};

namespace {

// Later releases only add fields after the ones that are read here.
#if CUPTI_API_VERSION >= 130000
using KernelRecord = CUpti_ActivityKernel10;
using CopyRecord = CUpti_ActivityMemcpy6;
using SyncRecord = CUpti_ActivitySynchronization2;
using DeviceRecord = CUpti_ActivityDevice5;
#else
using KernelRecord = CUpti_ActivityKernel9;
using CopyRecord = CUpti_ActivityMemcpy5;
using SyncRecord = CUpti_ActivitySynchronization;
using DeviceRecord = CUpti_ActivityDevice4;
#endif

// Kineto's words, in the order of CUPTI's enumeration.
constexpr std::array wait_kinds{"Unknown Sync", "Event Sync", "Stream Wait Event", "Stream Sync",
                                "Context Sync"};
static_assert(CUPTI_ACTIVITY_MEMCPY_KIND_PTOP == copy_kinds.size() - 1);
static_assert(CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC == memory_kinds.size() - 1);
static_assert(CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE == wait_kinds.size() - 1);

template <class Details>
std::string text_of(const Details& details, const char* name) {
  return std::string(reinterpret_cast<const char*>(&details), sizeof details) + name;
}

// "cudaLaunchKernel_ptsz_v7000" gives "cudaLaunchKernel".
std::string_view call_name(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  const char* found = nullptr;
  if (cuptiGetCallbackName(domain, id, &found) != CUPTI_SUCCESS || !found) return "(unknown call)";
  const std::string_view name = found;
  return name.substr(0, name.find('_', 2));
}

class Decoder {
 public:
  Decoder(std::int64_t offset_ns, const RecordSink& sink) : offset_ns_(offset_ns), sink_(sink) {}

  std::uint64_t watched_count() const { return watched_count_; }

  void decode(const CUpti_Activity& activity) {
    switch (activity.kind) {
      case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return kernel(reinterpret_cast<const KernelRecord&>(activity));
      case CUPTI_ACTIVITY_KIND_MEMCPY:
        return copy(reinterpret_cast<const CopyRecord&>(activity));
      case CUPTI_ACTIVITY_KIND_MEMCPY2:
        return copy(reinterpret_cast<const CUpti_ActivityMemcpyPtoP4&>(activity));
      case CUPTI_ACTIVITY_KIND_MEMSET:
        return fill(reinterpret_cast<const CUpti_ActivityMemset4&>(activity));
      case CUPTI_ACTIVITY_KIND_RUNTIME:
      case CUPTI_ACTIVITY_KIND_DRIVER:
        return call(reinterpret_cast<const CUpti_ActivityAPI&>(activity));
      case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION:
        return wait(reinterpret_cast<const SyncRecord&>(activity));
      case CUPTI_ACTIVITY_KIND_DEVICE:
        return device(reinterpret_cast<const DeviceRecord&>(activity));
      default:
        return;
    }
  }

 private:
  template <class Activity>
  SpoolRecord timed(RecordKind kind, const Activity& activity, std::uint32_t place) const {
    const auto shifted = [&](std::uint64_t ns) { return ns == 0 ? 0 : ns + offset_ns_; };
    return {.kind = kind,
            .start_ns = shifted(activity.start),
            .end_ns = shifted(activity.end),
            .place = place,
            .correlation = activity.correlationId};
  }

  template <class Activity>
  void work(RecordKind kind, const Activity& activity, std::uint64_t bytes, std::string_view name) {
    SpoolRecord record = timed(kind, activity, activity.streamId);
    record.amount = bytes;
    record.device = activity.deviceId;
    record.context = activity.contextId;
    sink_(record, name);
  }

  void kernel(const KernelRecord& activity) {
    const auto size = [](std::int32_t value) { return static_cast<std::uint32_t>(value); };
    const SpoolLaunch launch{
        .grid = {size(activity.gridX), size(activity.gridY), size(activity.gridZ)},
        .block = {size(activity.blockX), size(activity.blockY), size(activity.blockZ)},
        .registers = activity.registersPerThread,
        .shared_bytes = size(activity.staticSharedMemory) + size(activity.dynamicSharedMemory),
        .local_bytes = activity.localMemoryPerThread,
        .local_total_bytes = activity.localMemoryTotal_v2};
    work(RecordKind::kernel, activity, 0,
         text_of(launch, activity.name ? activity.name : "(unnamed)"));
  }

  template <class Activity>
  void copy(const Activity& activity) {
    work(RecordKind::copy, activity, activity.bytes,
         copy_name(activity.copyKind, activity.srcKind, activity.dstKind));
  }

  void fill(const CUpti_ActivityMemset4& activity) {
    work(RecordKind::memset, activity, activity.bytes, memset_name(activity.memoryKind));
  }

  void call(const CUpti_ActivityAPI& activity) {
    const bool runtime = activity.kind == CUPTI_ACTIVITY_KIND_RUNTIME;
    const std::uint32_t id = activity.cbid;
    watched_count_ += runtime && std::ranges::count(watched_calls, id) > 0;
    const std::string_view name =
        call_name(runtime ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API, id);
    const auto kind = runtime ? RecordKind::runtime_call : RecordKind::driver_call;
    SpoolRecord record = timed(kind, activity, activity.threadId);
    record.amount = activity.returnValue;
    sink_(record, name);
  }

  void wait(const SyncRecord& activity) {
    SpoolRecord record = timed(RecordKind::device_wait, activity, activity.streamId);
    record.context = activity.contextId;
    sink_(record, word_at(wait_kinds, activity.type));
  }

  void device(const DeviceRecord& activity) {
    if (!activity.name) return;
    SpoolDevice details{.major = activity.computeCapabilityMajor,
                        .minor = activity.computeCapabilityMinor,
                        .kilohertz = activity.coreClockRate,
                        .multiprocessors = activity.numMultiprocessors,
                        .warps = activity.maxWarpsPerMultiprocessor,
                        .blocks = activity.maxBlocksPerMultiprocessor,
                        .registers = activity.maxRegistersPerMultiprocessor,
                        .shared_bytes = activity.maxSharedMemoryPerMultiprocessor};
    std::memcpy(details.uuid.data(), &activity.uuid, details.uuid.size());
    sink_({.kind = RecordKind::device, .device = activity.id}, text_of(details, activity.name));
  }

  std::int64_t offset_ns_;
  const RecordSink& sink_;
  std::uint64_t watched_count_ = 0;
};

}  // namespace

std::uint64_t decode_activities(std::uint8_t* buffer, std::size_t valid_bytes,
                                std::int64_t offset_ns, const RecordSink& sink) {
  if (!buffer || valid_bytes == 0) return 0;
  Decoder decoder(offset_ns, sink);
  CUpti_Activity* activity = nullptr;
  CUptiResult result = CUPTI_SUCCESS;
  while ((result = cuptiActivityGetNextRecord(buffer, valid_bytes, &activity)) == CUPTI_SUCCESS) {
    decoder.decode(*activity);
  }
  if (result != CUPTI_ERROR_MAX_LIMIT_REACHED) {
    sink({.kind = RecordKind::problem}, "CUPTI could not read all of one of its buffers");
  }
  return decoder.watched_count();
}

}  // namespace slowdiff
