#include "probes/tracing/nvtx/step_range.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>

namespace slowdiff::step_range {
namespace {

constinit const char* step_name = nullptr;
constinit int step_pipe = -1;

// A step that was pushed, with the ranges that are open in it. Steps inside it do not count.
constinit thread_local std::uint64_t pushed_domain = 0;
constinit thread_local int pushed_depth = 0;
// The ids of steps that were started, and may end on any thread. A pipeline has a few at once.
constinit std::array<std::atomic<std::uint64_t>, 64> started{};

// As in "step 12" or "step#12".
bool names_a_step(std::string_view name) {
  if (!name.starts_with(step_name)) return false;
  name.remove_prefix(std::strlen(step_name));
  const std::size_t digits = name.find_first_not_of(" #_:-");
  return name.empty() ||
         (digits != name.npos && name.find_first_not_of("0123456789", digits) == name.npos);
}

void wait_for_gpu() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) return;
  // It fails harmlessly on a thread that has no context.
  if (void* function = dlsym(driver, "cuCtxSynchronize")) reinterpret_cast<int (*)()>(function)();
  dlclose(driver);
}

void end_step() {
  wait_for_gpu();
  [[maybe_unused]] const ssize_t written = write(step_pipe, ".\n", 2);
}

bool replace_id(std::uint64_t from, std::uint64_t to) {
  return std::ranges::any_of(started, [&](std::atomic<std::uint64_t>& id) {
    std::uint64_t expected = from;
    return id.compare_exchange_strong(expected, to);
  });
}

}  // namespace

bool open() {
  const char *name = std::getenv("SLOWDIFF_STEP_RANGE"), *path = std::getenv("SLOWDIFF_STEPS");
  if (name == nullptr || path == nullptr) return false;
  step_name = strdup(name);
  const char* rank = std::getenv("RANK");
  if (rank == nullptr || std::strcmp(rank, "0") == 0)
    step_pipe = ::open(path, O_WRONLY | O_CLOEXEC);
  return true;
}

void observe(RecordKind kind, std::uint64_t amount, std::string_view name) noexcept {
  if (step_name == nullptr) return;
  if (kind == RecordKind::push && pushed_depth == 0 && names_a_step(name)) {
    pushed_domain = amount;
    pushed_depth = 1;
  } else if (pushed_depth > 0 && amount == pushed_domain) {
    if (kind == RecordKind::push) ++pushed_depth;
    if (kind == RecordKind::pop && --pushed_depth == 0) end_step();
  }
  if (kind == RecordKind::range_start && names_a_step(name)) replace_id(0, amount);
  if (kind == RecordKind::range_end && amount != 0 && replace_id(amount, 0)) end_step();
}

}  // namespace slowdiff::step_range
