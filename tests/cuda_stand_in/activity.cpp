// CUPTI's activity API. Decoding and naming are left to the real library, which needs no driver.
#include "tests/cuda_stand_in/activity.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bitset>
#include <csignal>
#include <cstring>
#include <ctime>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "tests/cuda_stand_in/control.hpp"

namespace stand_in::activity {
namespace {

// The real decoder steps by the size of the newest struct that its version has.
#if CUPTI_API_VERSION >= 130100
using KernelRecord = CUpti_ActivityKernel11;
#elif CUPTI_API_VERSION >= 130000
using KernelRecord = CUpti_ActivityKernel10;
#else
using KernelRecord = CUpti_ActivityKernel9;
#endif
#if CUPTI_API_VERSION >= 26
using CopyRecord = CUpti_ActivityMemcpy6;
using SyncRecord = CUpti_ActivitySynchronization2;
#else
using CopyRecord = CUpti_ActivityMemcpy5;
using SyncRecord = CUpti_ActivitySynchronization;
#endif

struct Buffer {
  std::uint8_t* data = nullptr;  // null once handed back
  std::size_t capacity = 0;
  std::size_t used = 0;
  int unfinished = 0;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;  // of the client that gave it
};

struct Client {
  std::mutex mutex;
  bool subscribed = setting("CUPTI") == "taken";
  CUpti_CallbackFunc callback = nullptr;
  void* user_data = nullptr;
  std::bitset<CUPTI_RUNTIME_TRACE_CBID_SIZE> watched_calls, omitted_calls;
  bool watches_contexts = false;
  bool gives_zeroed_buffers = false;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  std::atomic<CUpti_TimestampCallbackFunc> clock = nullptr;
  std::atomic<bool> system_thread_ids = false;
  std::bitset<CUPTI_ACTIVITY_KIND_COUNT> enabled;
  std::vector<std::shared_ptr<Buffer>> buffers;
  std::uint64_t kernels_to_drop = number_setting("DROP", 0);
  std::size_t dropped = 0;
  std::atomic<bool> has_flushed = false;
};

// Never destroyed: clients flush from exit handlers.
Client& client() {
  static auto* const state = new Client;
  return *state;
}

// Callbacks run outside the lock, because they call CUPTI.
void deliver(bool forced) {
  Client& c = client();
  std::vector<Buffer> ready;
  std::unique_lock lock(c.mutex);
  std::erase_if(c.buffers, [&](const auto& buffer) {
    if (buffer->unfinished > 0 && !forced) return false;
    ready.push_back(*buffer);
    buffer->data = nullptr;
    return true;
  });
  lock.unlock();
  for (const Buffer& buffer : ready)
    buffer.complete(nullptr, 0, buffer.data, buffer.capacity, buffer.used);
}

// Null if the client has no buffer to give. The lock is let go meanwhile.
std::shared_ptr<Buffer> room_for(std::size_t bytes, std::unique_lock<std::mutex>& lock) {
  Client& c = client();
  if (!c.buffers.empty() && c.buffers.back()->complete == c.complete &&
      c.buffers.back()->used + bytes <= c.buffers.back()->capacity) {
    return c.buffers.back();
  }
  auto buffer = std::make_shared<Buffer>(Buffer{.complete = c.complete});
  std::size_t most_records = 0;
  lock.unlock();
  deliver(false);
  c.request(&buffer->data, &buffer->capacity, &most_records);
  lock.lock();
  if (!buffer->data || buffer->capacity < bytes) return nullptr;
  if (reinterpret_cast<std::uintptr_t>(buffer->data) % ACTIVITY_RECORD_ALIGNMENT != 0) {
    complain("an activity buffer is not aligned to 8 bytes");
    return nullptr;
  }
  constexpr std::size_t checked_bytes = 4096;
  if (!c.gives_zeroed_buffers) {
    log("zeroed a buffer");
    std::memset(buffer->data, 0, buffer->capacity);
  } else if (std::any_of(buffer->data, buffer->data + std::min(checked_bytes, buffer->capacity),
                         [](std::uint8_t byte) { return byte != 0; })) {
    complain("an activity buffer was promised to be zero, and is not");
  }
  return c.buffers.emplace_back(buffer);
}

template <class Record>
Finish append(const Record& record) {
  Client& c = client();
  std::unique_lock lock(c.mutex);
  if (!c.enabled[record.kind] || !c.request) return {};
  const bool drop = record.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && c.kernels_to_drop > 0;
  c.kernels_to_drop -= drop;
  const auto buffer = drop ? nullptr : room_for(sizeof record, lock);
  if (!buffer) {
    ++c.dropped;
    return {};
  }
  [[maybe_unused]] auto* stored =
      static_cast<Record*>(std::memcpy(buffer->data + buffer->used, &record, sizeof record));
  buffer->used += sizeof record;
  if constexpr (requires { record.end; }) {
    if (record.end != 0) return {};
    ++buffer->unfinished;
    return [buffer, stored](std::uint64_t start, std::uint64_t end) {
      const std::lock_guard guard(client().mutex);
      if (!buffer->data) return;
      stored->start = start;
      stored->end = end;
      --buffer->unfinished;
    };
  }
  return {};
}

template <class Record>
Record device_record(CUpti_ActivityKind kind, Origin origin) {
  Record record{};
  record.kind = kind;
  record.contextId = 1;
  record.streamId = origin.stream;
  record.correlationId = origin.correlation;
  return record;
}

template <class Body>
CUptiResult cupti_call(const char* name, Body body) {
  if (setting("DRIVER") == "absent") return CUPTI_ERROR_UNKNOWN;
  if (const int status = begin_call(name, CUPTI_ERROR_UNKNOWN)) return CUptiResult(status);
  const std::lock_guard guard(client().mutex);
  return body(client());
}

template <class Change>
CUptiResult configure(const char* name, Change change) {
  return cupti_call(name, [&](Client& c) { return change(c), CUPTI_SUCCESS; });
}

}  // namespace

std::uint64_t now() {
  if (const auto clock = client().clock.load()) return clock();
  timespec time{};
  clock_gettime(CLOCK_REALTIME, &time);
  return time.tv_sec * 1'000'000'000ULL + time.tv_nsec;
}

Finish kernel(Origin origin, const char* name, dim3 grid, dim3 block, Resources resources) {
  auto record = device_record<KernelRecord>(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, origin);
  record.name = name;
  record.registersPerThread = resources.registers;
  record.dynamicSharedMemory = resources.shared_bytes;
  // As in real recordings: localMemoryPerThread stays 0, and the total has the driver's own part.
  constexpr std::uint64_t drivers_bytes = 928;
  record.localMemoryTotal_v2 =
      (drivers_bytes + resources.local_bytes) * multiprocessors * warps_per_multiprocessor * 32;
  record.localMemoryTotal = static_cast<std::uint32_t>(record.localMemoryTotal_v2);
  record.gridX = grid.x, record.gridY = grid.y, record.gridZ = grid.z;
  record.blockX = block.x, record.blockY = block.y, record.blockZ = block.z;
  return append(record);
}

Finish copy(Origin origin, CUpti_ActivityMemcpyKind kind, CUpti_ActivityMemoryKind from,
            CUpti_ActivityMemoryKind to, std::size_t bytes) {
  auto record = device_record<CopyRecord>(CUPTI_ACTIVITY_KIND_MEMCPY, origin);
  record.runtimeCorrelationId = origin.correlation;
  record.copyKind = kind;
  record.srcKind = from;
  record.dstKind = to;
  record.bytes = bytes;
  return append(record);
}

Finish fill(Origin origin, int value, std::size_t bytes) {
  auto record = device_record<CUpti_ActivityMemset4>(CUPTI_ACTIVITY_KIND_MEMSET, origin);
  record.value = value;
  record.bytes = bytes;
  record.memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
  return append(record);
}

void notify(CUpti_ApiCallbackSite site, CUpti_CallbackId id, const char* name,
            std::uint32_t correlation, cudaError_t status) {
  Client& c = client();
  std::unique_lock lock(c.mutex);
  if (id == 0 || !c.callback || !c.watched_calls[id]) return;
  lock.unlock();
  thread_local std::uint64_t scratch = 0;
  const CUpti_CallbackData data{.callbackSite = site,
                                .functionName = name,
                                .functionReturnValue = &status,
                                .contextUid = 1,
                                .correlationData = &scratch,
                                .correlationId = correlation};
  c.callback(c.user_data, CUPTI_CB_DOMAIN_RUNTIME_API, id, &data);
}

void notify_context() {
  Client& c = client();
  std::unique_lock lock(c.mutex);
  if (!c.callback || !c.watches_contexts) return;
  lock.unlock();
  const CUpti_ResourceData data{};
  c.callback(c.user_data, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED, &data);
}

void api_call(CUpti_CallbackId id, std::uint32_t correlation, std::uint64_t start, int status) {
  if (const std::lock_guard guard(client().mutex); client().omitted_calls[id]) return;
  const std::uint32_t thread = client().system_thread_ids ? gettid() : pthread_self();
  append(CUpti_ActivityAPI{.kind = CUPTI_ACTIVITY_KIND_RUNTIME,
                           .cbid = id,
                           .start = start,
                           .end = now(),
                           .processId = static_cast<std::uint32_t>(getpid()),
                           .threadId = thread,
                           .correlationId = correlation,
                           .returnValue = static_cast<std::uint32_t>(status)});
}

void synchronization(Origin origin, CUpti_ActivitySynchronizationType type, std::uint64_t start) {
  auto record = device_record<SyncRecord>(CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, origin);
  record.type = type;
  record.cudaEventId = CUPTI_SYNCHRONIZATION_INVALID_VALUE;
  record.start = start;
  record.end = now();
  append(record);
}

}  // namespace stand_in::activity

using namespace stand_in::activity;

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* subscriber, CUpti_CallbackFunc callback,
                           void* user_data) {
  return cupti_call(__func__, [&](Client& c) {
    if (!subscriber) return CUPTI_ERROR_INVALID_PARAMETER;
    if (std::exchange(c.subscribed, true)) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    c.callback = callback;
    c.user_data = user_data;
    *subscriber = reinterpret_cast<CUpti_SubscriberHandle>(&c);
    return CUPTI_SUCCESS;
  });
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle) {
  return configure(__func__, [](Client& c) { c.subscribed = false, c.callback = nullptr; });
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  if (!subscriber) return CUPTI_ERROR_INVALID_PARAMETER;
  return configure(__func__, [&](Client& c) {
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API) c.watched_calls.set(id, enable != 0);
    if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
      c.watches_contexts = enable != 0;
    }
  });
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type) {
  return configure(__func__, [&](Client& c) {
    c.system_thread_ids = type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM;
  });
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock) {
  return configure(__func__, [&](Client& c) {
    if (c.enabled.any()) stand_in::complain("the clock changed after activities were enabled");
    c.clock = clock;
  });
}

CUptiResult cuptiGetTimestamp(uint64_t* timestamp) {
  *timestamp = now();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  if (!request || !complete) return CUPTI_ERROR_INVALID_PARAMETER;
  return configure(__func__, [&](Client& c) { c.request = request, c.complete = complete; });
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  if (kind == CUPTI_ACTIVITY_KIND_KERNEL) stand_in::complain("KIND_KERNEL serialises launches");
  return configure(__func__, [&](Client& c) {
    c.enabled.set(kind);
    if (kind == CUPTI_ACTIVITY_KIND_RUNTIME) c.omitted_calls.reset();
  });
}

// The driver has started before any client comes, so only this gives the device's record.
CUptiResult cuptiActivityEnableAndDump(CUpti_ActivityKind kind) {
  if (client().has_flushed) std::raise(SIGSEGV);
  const CUptiResult status = configure(__func__, [&](Client& c) { c.enabled.set(kind); });
  if (status == CUPTI_SUCCESS && kind == CUPTI_ACTIVITY_KIND_DEVICE) {
    CUpti_ActivityDevice5 device{.kind = kind, .name = stand_in::device_name, .isCudaVisible = 1};
    std::memcpy(&device.uuid, "0123456789abcdef", sizeof device.uuid);
    device.coreClockRate = 1000 * stand_in::default_megahertz;
    device.computeCapabilityMajor = 9;
    device.numMultiprocessors = stand_in::multiprocessors;
    device.maxWarpsPerMultiprocessor = stand_in::warps_per_multiprocessor;
    device.maxBlocksPerMultiprocessor = 32;
    device.maxRegistersPerMultiprocessor = 64 << 10;
    device.maxSharedMemoryPerMultiprocessor = 228 << 10;
    append(device);
  }
  return status;
}

extern "C" CUptiResult cuptiActivityEnableRuntimeApi(CUpti_CallbackId id, uint8_t enable) {
  return configure(__func__, [&](Client& c) { c.omitted_calls.set(id, enable == 0); });
}

extern "C" CUptiResult cuptiActivityEnableDriverApi(CUpti_CallbackId, uint8_t) {
  return configure(__func__, [](Client&) {});
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute, size_t* size,
                                      void* value) {
  if (attribute != CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER || !size || *size != 1 ||
      !value) {
    return CUPTI_ERROR_INVALID_PARAMETER;
  }
  return configure(__func__, [&](Client& c) {
    c.gives_zeroed_buffers = *static_cast<std::uint8_t*>(value) != 0;
  });
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  return configure(__func__, [&](Client& c) { c.enabled.reset(kind); });
}

CUptiResult cuptiActivityFlushPeriod(uint32_t) {
  return configure(__func__, [](Client&) {});
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
  const CUptiResult status = cupti_call(__func__, [](Client& c) {
    c.has_flushed = true;
    return c.complete ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_OPERATION;
  });
  if (status == CUPTI_SUCCESS) deliver(flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  return status;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, uint32_t, size_t* dropped) {
  return configure(__func__, [&](Client& c) { *dropped = std::exchange(c.dropped, 0); });
}
