// Records a program's GPU work. The CUDA driver loads it from CUDA_INJECTION64_PATH.

#include <cupti_activity.h>
#include <cupti_driver_cbid.h>
#include <cupti_runtime_cbid.h>
#include <cupti_version.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>

#include "probes/process/clock.hpp"
#include "probes/tracing/cupti/decoder.hpp"
#include "probes/tracing/spool/hand_over.hpp"
#include "probes/tracing/spool/spool.hpp"

// CUDA 12.5 added these, and the program may have loaded an older CUPTI than we were built with.
#define SLOWDIFF_CAN_OMIT_CALLS (CUPTI_API_VERSION >= 23)
#if SLOWDIFF_CAN_OMIT_CALLS
#pragma weak cuptiActivityEnableRuntimeApi
#pragma weak cuptiActivityEnableDriverApi
#endif

namespace slowdiff {
namespace {

constexpr std::size_t buffer_bytes = 4 << 20;
constexpr useconds_t flush_period_us = 100'000;

// CUPTI's callbacks take no context. None of this has a destructor, since they run during exit.
constinit pid_t traced_process = 0;
constinit std::int64_t clock_offset_ns = 0;
constinit std::atomic<std::uint64_t> calls_made = 0, calls_recorded = 0, records_dropped = 0;
constinit std::mutex flushing;
constinit bool has_finished = false;             // guarded by `flushing`
constinit std::atomic<bool> is_cut_off = false;  // the trace ends while the program runs on

void report(std::string_view problem) noexcept {
  spool::append({.kind = RecordKind::problem}, problem);
}

void check(CUptiResult result, const char* call) {
  if (result == CUPTI_SUCCESS) return;
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    throw std::runtime_error(
        "another CUPTI client, such as Nsight, a debugger or the program's own profiler, is "
        "already attached, and CUPTI allows only one: run without it");
  }
  const char* name = nullptr;
  if (cuptiGetResultString(result, &name) != CUPTI_SUCCESS || !name) name = "an unknown error";
  throw std::runtime_error(std::string(call) + " failed with " + name +
                           ", so GPU work was not recorded: the CUPTI that slowdiff was built "
                           "with must support this driver and GPU");
}

void count_dropped(CUcontext context, std::uint32_t stream) {
  std::size_t dropped = 0;
  if (cuptiActivityGetNumDroppedRecords(context, stream, &dropped) != CUPTI_SUCCESS) return;
  if (dropped == 0) return;
  records_dropped += dropped;
  spool::append({.kind = RecordKind::dropped, .amount = dropped});
}

// Given no buffer, CUPTI drops records and counts them. Fresh pages are zero at no cost here, on
// the program's thread, whereas calloc would clear a buffer that it reuses.
void CUPTIAPI provide_buffer(std::uint8_t** buffer, std::size_t* size,
                             std::size_t* most_records) noexcept {
  void* pages =
      mmap(nullptr, buffer_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *buffer = pages == MAP_FAILED ? nullptr : static_cast<std::uint8_t*>(pages);
  *size = *buffer ? buffer_bytes : 0;
  *most_records = 0;
}

void keep(const SpoolRecord& record, std::string_view text) {
  const bool is_under_way = record.kind >= RecordKind::kernel &&
                            record.kind <= RecordKind::driver_call && record.end_ns == 0;
  if (!is_cut_off || !is_under_way) spool::append(record, text);
}

void CUPTIAPI take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                          std::size_t /*size*/, std::size_t valid_bytes) noexcept {
  try {
    calls_recorded += decode_activities(buffer, valid_bytes, clock_offset_ns, keep);
  } catch (const std::bad_alloc&) {
    report("memory ran out while GPU records were read");
  }
  if (buffer) munmap(buffer, buffer_bytes);
  count_dropped(context, stream);
}

// Of the watched calls, `made` should have left a record by now.
void take_last_records(std::uint64_t made) noexcept {
  const std::lock_guard lock(flushing);
  if (std::exchange(has_finished, true)) return;
  if (cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) != CUPTI_SUCCESS) {
    report("CUPTI did not hand over its last records when the program exited");
  }
  count_dropped(nullptr, 0);
  // A later client is refused as a subscriber, but nothing stops it from taking the buffers.
  if (made > calls_recorded + records_dropped) {
    report(
        "the program uses CUPTI itself, as PyTorch's profiler does, and that second client took "
        "the GPU records: turn its profiler off, or give its own trace to `slowdiff show`");
  }
  spool::append({.kind = RecordKind::finished, .start_ns = monotonic_ns()});
}

void finish() noexcept {
  // A forked child inherits exit handlers, but not CUDA.
  if (getpid() == traced_process) take_last_records(calls_made);
}

// A crash loses what CUPTI still holds, and its own periodic flush returns only full buffers.
void* flush_periodically(void* /*unused*/) noexcept {
  const HandOver hand_over;
  hand_over.promise();
  while (!hand_over.is_asked_for()) {
    usleep(flush_period_us);
    const std::lock_guard lock(flushing);
    if (has_finished) return nullptr;
    cuptiActivityFlushAll(0);
  }
  const std::uint64_t made = calls_made;
  usleep(flush_period_us);  // for the work that is queued
  is_cut_off = true;
  take_last_records(made);
  return nullptr;
}

// The thread takes no signals, which are the program's to handle.
void start_flushing() {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  if (pthread_create(&thread, nullptr, flush_periodically, nullptr) == 0) pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void on_context() noexcept {
  static constinit std::atomic_flag has_context;
  if (has_context.test_and_set()) return;
  spool::append({.kind = RecordKind::context});
  // CUPTI tells of the devices as the driver starts, which is before it loads this tracer.
  cuptiActivityEnableAndDump(CUPTI_ACTIVITY_KIND_DEVICE);
  start_flushing();  // no sooner: CUPTI crashes in the dump if another thread has been flushing
}

void CUPTIAPI on_call(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                      const void* data) noexcept {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) on_context();
  if (domain != CUPTI_CB_DOMAIN_RUNTIME_API) return;
  const bool entering =
      static_cast<const CUpti_CallbackData*>(data)->callbackSite == CUPTI_API_ENTER;
  if (id != CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020) {
    calls_made += !entering;
  } else if (entering) {
    cuptiActivityFlushAll(0);  // the reset frees the records that are still on the device
  }
}

void use_monotonic_clock() {
  if (cuptiActivityRegisterTimestampCallback(monotonic_ns) == CUPTI_SUCCESS) return;
  std::uint64_t cupti_ns = 0;
  check(cuptiGetTimestamp(&cupti_ns), "cuptiGetTimestamp");
  clock_offset_ns = static_cast<std::int64_t>(monotonic_ns() - cupti_ns);
}

// Frameworks make several of these around each launch, and a record costs more than such a call.
void omit_trivial_calls() {
#if SLOWDIFF_CAN_OMIT_CALLS
  if (!cuptiActivityEnableRuntimeApi || !cuptiActivityEnableDriverApi) return;
  for (const auto id : {CUPTI_RUNTIME_TRACE_CBID_cudaGetDevice_v3020,
                        CUPTI_RUNTIME_TRACE_CBID_cudaGetLastError_v3020,
                        CUPTI_RUNTIME_TRACE_CBID_cudaPeekAtLastError_v3020}) {
    cuptiActivityEnableRuntimeApi(id, 0);
  }
  for (const auto id :
       {CUPTI_DRIVER_TRACE_CBID_cuCtxGetCurrent, CUPTI_DRIVER_TRACE_CBID_cuCtxGetDevice,
        CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxGetState,
        CUPTI_DRIVER_TRACE_CBID_cuKernelGetAttribute}) {
    cuptiActivityEnableDriverApi(id, 0);
  }
#endif
}

// Otherwise CUPTI clears each buffer on the program's thread, in the middle of one of its calls.
void promise_zeroed_buffers() {
  std::uint8_t are_zeroed = 1;
  std::size_t size = sizeof are_zeroed;
  cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &are_zeroed);
}

void start_tracing() {
  CUpti_SubscriberHandle subscriber = nullptr;
  check(cuptiSubscribe(&subscriber, on_call, nullptr), "cuptiSubscribe");
  check(cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM), "cuptiSetThreadIdType");
  use_monotonic_clock();
  promise_zeroed_buffers();
  check(cuptiActivityRegisterCallbacks(provide_buffer, take_buffer),
        "cuptiActivityRegisterCallbacks");
  // Never plain KERNEL, which makes kernels run one at a time.
  for (const auto kind :
       {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
        CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_ACTIVITY_KIND_DRIVER}) {
    check(cuptiActivityEnable(kind), "cuptiActivityEnable");
  }

  // A trace is of use without any of these, so a refusal does not end it.
  for (const auto kind : {CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_MEMCPY2,
                          CUPTI_ACTIVITY_KIND_SYNCHRONIZATION}) {
    cuptiActivityEnable(kind);
  }
  omit_trivial_calls();  // after the kinds, which would turn them on again
  for (const CUpti_CallbackId id : watched_calls) {
    cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API, id);
  }
  cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API,
                      CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020);
  if (cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                          CUPTI_CBID_RESOURCE_CONTEXT_CREATED) != CUPTI_SUCCESS) {
    on_context();  // we would not hear of one
  }

  traced_process = getpid();
  std::atexit(finish);
}

}  // namespace
}  // namespace slowdiff

// Always reports success: the program must run on, even untraced.
extern "C" [[gnu::visibility("default")]] int InitializeInjection() noexcept {
  using namespace slowdiff;
  static constinit std::atomic_flag started;
  if (started.test_and_set() || !spool::open(RecordKind::cupti_opened)) return 1;
  try {
    start_tracing();
  } catch (const std::exception& error) {
    report(error.what());
    spool::append({.kind = RecordKind::finished, .start_ns = monotonic_ns()});
  }
  return 1;
}
