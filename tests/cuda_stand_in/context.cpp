#include "tests/cuda_stand_in/context.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

#include "tests/cuda_stand_in/control.hpp"

namespace stand_in {
namespace {

constexpr Stream default_stream{.id = 7};
thread_local cudaError_t last_error = cudaSuccess;

void load_injection() {
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  void* library = path && *path ? dlopen(path, RTLD_NOW) : nullptr;
  if (void* entry = library ? dlsym(library, "InitializeInjection") : nullptr) {
    reinterpret_cast<int (*)()>(entry)();
  }
}

void sleep_until(std::uint64_t time_ns) {
  for (std::uint64_t now = 0; (now = activity::now()) < time_ns;) usleep((time_ns - now) / 1000);
}

bool needs_context(std::string_view call) {
  return !call.starts_with("cudaGetDevice") && !call.starts_with("cudaDeviceGet") &&
         call != "cudaRuntimeGetVersion";
}

bool valid_geometry(dim3 grid, dim3 block) {
  const std::uint64_t threads = std::uint64_t{block.x} * block.y * block.z;
  return threads >= 1 && threads <= 1024 && block.z <= 64 && grid.x >= 1 && grid.x < (1U << 31) &&
         grid.y >= 1 && grid.y <= 65535 && grid.z >= 1 && grid.z <= 65535;
}

}  // namespace

Context& Context::get() {
  static auto* const context = new Context;
  return *context;
}

cudaError_t Context::start() {
  if (!start_status_) {
    const std::string driver = setting("DRIVER");
    start_status_ = driver == "absent" || driver == "old" ? cudaErrorInsufficientDriver
                    : driver == "no_device"               ? cudaErrorNoDevice
                                                          : cudaSuccess;
    pid_ = getpid();
    pthread_atfork([] { log("fork"); }, nullptr, nullptr);
    if (driver != "absent") load_injection();
  }
  if (pid_ == getpid()) return *start_status_;
  complain("CUDA was called in a child forked after it had started");
  return cudaErrorInitializationError;
}

void Context::create() {
  if (std::exchange(is_created_, true)) return;
  usleep(1000 * number_setting("START_MS", 10));
  activity::notify_context();
}

cudaError_t Context::call(const char* name, CUpti_CallbackId id,
                          const std::function<cudaError_t()>& body) {
  const std::lock_guard guard(mutex_);
  cudaError_t status = start();
  const std::uint64_t began = activity::now();
  const std::uint32_t correlation = ++correlation_;
  activity::notify(CUPTI_API_ENTER, id, name, correlation, status);
  if (!status) status = sticky_error_;
  if (!status) status = cudaError_t(begin_call(name, cudaErrorUnknown));
  if (!status && needs_context(name)) create();
  if (!status) status = body();
  activity::notify(CUPTI_API_EXIT, id, name, correlation, status);
  if (id != 0) activity::api_call(id, correlation, began, status);
  if (status && status != cudaErrorNotReady) last_error = status;
  return status;
}

cudaError_t Context::take_last_error(bool clear) {
  const std::lock_guard guard(mutex_);
  if (sticky_error_) return sticky_error_;
  return clear ? std::exchange(last_error, cudaSuccess) : last_error;
}

cudaStream_t Context::create_stream(bool blocking) {
  const std::uint32_t id = default_stream.id + ++streams_created_;
  const auto handle = reinterpret_cast<cudaStream_t>(std::uintptr_t{id} << 8);
  streams_[handle] = {id, blocking};
  return handle;
}

bool Context::destroy_stream(cudaStream_t handle) {
  return streams_.erase(handle) == 1;
}

std::optional<Stream> Context::find_stream(cudaStream_t handle) const {
  if (!handle || handle == cudaStreamLegacy) return default_stream;
  if (const auto found = streams_.find(handle); found != streams_.end()) return found->second;
  complain("that stream does not exist");
  return {};
}

void Context::enqueue(Stream stream, Work work, activity::Finish finish) {
  queue_.push_back({stream, std::move(work), std::move(finish)});
}

cudaError_t Context::launch(Kernel kernel, cudaStream_t handle) {
  static const auto* const faulty = new std::string(setting("FAULTY_KERNEL"));
  const auto stream = find_stream(handle);
  if (!stream) return cudaErrorInvalidResourceHandle;
  if (!valid_geometry(kernel.grid, kernel.block)) return cudaErrorInvalidConfiguration;
  if (captures_.contains(handle)) return captures_[handle].push_back(kernel), cudaSuccess;
  if (!faulty->empty() && std::strstr(kernel.name, faulty->c_str())) {
    kernel.work = [] { return cudaErrorIllegalAddress; };
  }
  queue_.push_back(
      {*stream, std::move(kernel.work),
       activity::kernel(origin(*stream), kernel.name, kernel.grid, kernel.block, kernel.resources),
       kernel.microseconds});
  return cudaSuccess;
}

cudaError_t Context::drain(std::optional<Stream> stream) {
  if (queue_.empty()) return sticky_error_;
  mark_busy();
  memory_.set_accessible(true);
  std::map<std::uint32_t, std::uint64_t> busy_until;  // blocking streams share the default one's
  std::uint64_t earliest = activity::now();
  queue_.remove_if([&](const Queued& queued) {
    const bool awaited =
        !stream || queued.stream.id == stream->id || (queued.stream.blocking && stream->blocking);
    if (!awaited) return false;
    std::uint64_t& end = busy_until[queued.stream.blocking ? default_stream.id : queued.stream.id];
    if (queued.work) sleep_until(end);
    const std::uint64_t began = queued.work ? activity::now() : std::max(end, earliest);
    if (queued.work && !sticky_error_) sticky_error_ = queued.work();
    if (queued.work) earliest = activity::now();
    end = queued.work
              ? earliest
              : began + queued.microseconds * 1000 * default_megahertz / clock_now().megahertz;
    if (queued.finish) queued.finish(began, end);
    return true;
  });
  for (const auto& [id, end] : busy_until) sleep_until(end);
  memory_.set_accessible(false);
  return sticky_error_;
}

cudaError_t refuse(const std::string& message) {
  complain(message);
  return cudaErrorInvalidValue;
}

}  // namespace stand_in
