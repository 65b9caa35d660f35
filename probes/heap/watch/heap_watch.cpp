// Preloaded into a workload: counts its allocations, and logs a weighted sample of them with their
// stacks. heap_log.hpp has the format. It needs the C library alone.

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cinttypes>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <utility>

#include "probes/heap/watch/variables.hpp"

namespace slowdiff::heap_watch {
namespace {

enum class Mode { nothing, bytes, calls };

constexpr std::uint64_t least_gap_ns = 100'000;  // between samples, on average
constexpr std::uint64_t least_interval_bytes = 1024, most_live_samples = 50'000;
constexpr std::size_t bucket_size = 8, buckets = 1 << 15;

constinit Mode mode = Mode::nothing;
constinit std::atomic<std::uint64_t>* allocation_count = nullptr;
// An allocation is sampled with the chance of its size over this, which grows until that is cheap.
constinit std::atomic<std::uint64_t> interval = 1, live_samples = 0;
constinit std::array<std::array<std::atomic<void*>, bucket_size>, buckets> sampled{};
constinit pthread_mutex_t log_mutex = PTHREAD_MUTEX_INITIALIZER;
constinit std::atomic<unsigned long long> known_loads = 0;
constinit std::uint64_t last_sample_ns = 0;
constinit std::int64_t credit_ns = 0;
[[gnu::tls_model("initial-exec")]] constinit thread_local bool is_inside = false;
[[gnu::tls_model("initial-exec")]] constinit thread_local bool is_resolving = false;
[[gnu::tls_model("initial-exec")]] constinit thread_local std::uint64_t random_state = 0;

// Null while it is being looked up, since looking up may allocate. It copes with a refusal.
template <class Function>
Function* next(Function*& cached, const char* name) {
  if (cached != nullptr || is_resolving) return cached;
  is_resolving = true;
  cached = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
  is_resolving = false;
  return cached;
}

std::uint64_t now_ns() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<std::uint64_t>(now.tv_sec) * 1'000'000'000 +
         static_cast<std::uint64_t>(now.tv_nsec);
}

class Line {
 public:
  [[gnu::format(printf, 2, 3)]] void add(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int added = std::vsnprintf(text_.data() + size_, text_.size() - size_, format, arguments);
    va_end(arguments);
    size_ = std::min(size_ + static_cast<std::size_t>(std::max(added, 0)), text_.size() - 1);
  }
  // The log must be locked.
  void write() {
    text_[size_] = '\n';
    syscall(SYS_write, log_descriptor, text_.data(), size_ + 1);
  }
  void lock_and_write() {
    pthread_mutex_lock(&log_mutex);
    write();
    pthread_mutex_unlock(&log_mutex);
  }

 private:
  std::array<char, 2048> text_;
  std::size_t size_ = 0;
};

int log_library(dl_phdr_info* library, std::size_t /*size*/, void* is_first) {
  const bool is_program = std::exchange(*static_cast<bool*>(is_first), false);
  if (is_program && known_loads.exchange(library->dlpi_adds) == library->dlpi_adds) return 1;
  std::array<char, 1024> program{};
  if (is_program && readlink("/proc/self/exe", program.data(), program.size() - 1) < 0) return 0;
  for (int i = 0; i < library->dlpi_phnum; ++i) {
    const auto& part = library->dlpi_phdr[i];
    if (part.p_type != PT_LOAD || (part.p_flags & PF_X) == 0) continue;
    Line line;
    line.add("M %" PRIx64 " %" PRIx64 " %" PRIx64 " %s", library->dlpi_addr + part.p_vaddr,
             part.p_memsz, part.p_offset, is_program ? program.data() : library->dlpi_name);
    line.lock_and_write();
  }
  return 0;
}

void log_python_stack() {
  struct sigaction action{};
  sigaction(stack_signal, nullptr, &action);
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) return;
  sigset_t one{}, before{};
  sigaddset(&one, stack_signal);
  pthread_sigmask(SIG_UNBLOCK, &one, &before);
  raise(stack_signal);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

// Sampling may take half of the time. The log must be locked.
void adapt_interval(std::uint64_t start_ns) {
  constexpr std::int64_t most_credit_ns = 20'000'000;
  const std::uint64_t end_ns = now_ns(), cost = std::max(2 * (end_ns - start_ns), least_gap_ns);
  credit_ns += static_cast<std::int64_t>(end_ns - std::exchange(last_sample_ns, end_ns) - cost);
  credit_ns = std::clamp(credit_ns, -most_credit_ns, most_credit_ns);
  const std::uint64_t now = interval, least = mode == Mode::bytes ? least_interval_bytes : 1;
  const bool is_costly = credit_ns < 0 || live_samples > most_live_samples;
  interval = is_costly ? std::min(now + now / 16 + 1, std::uint64_t{1} << 26)
                       : std::max(least, now - now / 16 - 1);
  // Or the debt of one burst would drive it far past its mark.
  if (credit_ns < 0) credit_ns /= 2;
}

std::array<std::atomic<void*>, bucket_size>& bucket_of(const void* address) {
  return sampled[(reinterpret_cast<std::uintptr_t>(address) * 0x9E3779B97F4A7C15) >> 49];
}

bool replace_in_bucket(void* address, void* from, void* to) {
  return std::ranges::any_of(bucket_of(address), [&](std::atomic<void*>& slot) {
    void* expected = from;
    return slot.load(std::memory_order_relaxed) == from &&
           slot.compare_exchange_strong(expected, to);
  });
}

[[gnu::noinline]] void log_allocation(void* address, std::uint64_t weight) {
  if (mode == Mode::bytes) {
    if (!replace_in_bucket(address, nullptr, address)) return;
    ++live_samples;
  }
  const int saved_errno = errno;
  is_inside = true;
  const std::uint64_t start_ns = now_ns();
  // These take the loader's lock, whose holder may be waiting for ours.
  std::array<void*, 64> frames;
  const int depth = backtrace(frames.data(), frames.size());
  bool is_first = true;
  dl_iterate_phdr(log_library, &is_first);

  Line line;
  line.add("A %" PRIx64 " %" PRIxPTR " %" PRIx64, start_ns,
           reinterpret_cast<std::uintptr_t>(address), weight);
  for (int i = 0; i < depth; ++i)
    line.add(" %" PRIxPTR, reinterpret_cast<std::uintptr_t>(frames[i]));
  pthread_mutex_lock(&log_mutex);
  line.write();
  log_python_stack();
  adapt_interval(start_ns);
  pthread_mutex_unlock(&log_mutex);
  is_inside = false;
  errno = saved_errno;
}

void* note_allocation(void* address, std::uint64_t bytes) {
  if (address == nullptr || is_inside || allocation_count == nullptr) return address;
  if (mode != Mode::bytes) allocation_count->fetch_add(1, std::memory_order_relaxed);
  if (mode == Mode::nothing) return address;
  const std::uint64_t size = mode == Mode::bytes ? bytes : 1,
                      range = interval.load(std::memory_order_relaxed);
  random_state = random_state * 6364136223846793005 + 1442695040888963407;
  if (((random_state >> 32) * range) >> 32 < size) log_allocation(address, std::max(size, range));
  return address;
}

void note_release(void* address) {
  if (mode != Mode::bytes || address == nullptr || is_inside ||
      !replace_in_bucket(address, address, nullptr))
    return;
  --live_samples;
  const int saved_errno = errno;
  is_inside = true;
  Line line;
  line.add("F %" PRIx64 " %" PRIxPTR, now_ns(), reinterpret_cast<std::uintptr_t>(address));
  line.lock_and_write();
  is_inside = false;
  errno = saved_errno;
}

// Address space that is only reserved takes no memory.
void* note_mapping(void* address, std::size_t bytes, int rights, int flags) {
  const bool is_memory = (flags & MAP_ANONYMOUS) != 0 &&
                         (flags & (MAP_NORESERVE | MAP_STACK)) == 0 && (rights & PROT_WRITE) != 0;
  return mode == Mode::bytes && is_memory && address != MAP_FAILED ? note_allocation(address, bytes)
                                                                   : address;
}

int open_in_folder(const char* ending, int flags) {
  std::array<char, 4096> path;
  std::snprintf(path.data(), path.size(), "%s/%d%s", std::getenv(folder_variable), getpid(),
                ending);
  return open(path.data(), flags | O_CREAT | O_CLOEXEC, 0600);
}

// In each new process, and again once it runs another program.
void open_files() {
  allocation_count = nullptr;
  log_mutex = PTHREAD_MUTEX_INITIALIZER;
  known_loads = 0;
  if (std::getenv(folder_variable) == nullptr) return;
  const int log = open_in_folder(".log", O_WRONLY | O_TRUNC | O_APPEND),
            count = open_in_folder(".count", O_RDWR);
  if (log >= 0 && count >= 0 && dup3(log, log_descriptor, O_CLOEXEC) >= 0 &&
      ftruncate(count, sizeof *allocation_count) == 0) {
    void* shared =
        mmap(nullptr, sizeof *allocation_count, PROT_READ | PROT_WRITE, MAP_SHARED, count, 0);
    if (shared != MAP_FAILED) allocation_count = static_cast<std::atomic<std::uint64_t>*>(shared);
  }
  close(log);
  close(count);
}

[[gnu::constructor]] void start() {
  const char* by = std::getenv(mode_variable);
  if (by == nullptr) return;
  // The first one loads the unwinder.
  std::array<void*, 1> frame;
  backtrace(frame.data(), frame.size());
  mode = std::strcmp(by, "bytes") == 0   ? Mode::bytes
         : std::strcmp(by, "calls") == 0 ? Mode::calls
                                         : Mode::nothing;
  interval = mode == Mode::bytes ? least_interval_bytes : 1;
  pthread_atfork(nullptr, nullptr, open_files);
  open_files();
}

}  // namespace
}  // namespace slowdiff::heap_watch

using slowdiff::heap_watch::next;
using slowdiff::heap_watch::note_allocation;
using slowdiff::heap_watch::note_mapping;
using slowdiff::heap_watch::note_release;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {

void* malloc(std::size_t bytes) noexcept {
  static void* (*real)(std::size_t) = nullptr;
  return next(real, "malloc") != nullptr ? note_allocation(real(bytes), bytes) : nullptr;
}

void* calloc(std::size_t count, std::size_t bytes) noexcept {
  static void* (*real)(std::size_t, std::size_t) = nullptr;
  return next(real, "calloc") != nullptr ? note_allocation(real(count, bytes), count * bytes)
                                         : nullptr;
}

void* realloc(void* old, std::size_t bytes) noexcept {
  static void* (*real)(void*, std::size_t) = nullptr;
  note_release(old);
  return next(real, "realloc") != nullptr ? note_allocation(real(old, bytes), bytes) : nullptr;
}

void free(void* address) noexcept {
  static void (*real)(void*) = nullptr;
  note_release(address);
  if (next(real, "free") != nullptr) real(address);
}

void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
  static void* (*real)(std::size_t, std::size_t) = nullptr;
  return note_allocation(next(real, "aligned_alloc")(alignment, bytes), bytes);
}

void* memalign(std::size_t alignment, std::size_t bytes) noexcept {
  static void* (*real)(std::size_t, std::size_t) = nullptr;
  return note_allocation(next(real, "memalign")(alignment, bytes), bytes);
}

int posix_memalign(void** address, std::size_t alignment, std::size_t bytes) noexcept {
  static int (*real)(void**, std::size_t, std::size_t) = nullptr;
  const int error = next(real, "posix_memalign")(address, alignment, bytes);
  if (error == 0) note_allocation(*address, bytes);
  return error;
}

// These go to the kernel, since an allocator may call them before anything can be looked up.
void* mmap(void* wanted, std::size_t bytes, int rights, int flags, int file,
           off_t offset) noexcept {
  const long address = syscall(SYS_mmap, wanted, bytes, rights, flags, file, offset);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return note_mapping(reinterpret_cast<void*>(address), bytes, rights, flags);
}

void* mmap64(void* wanted, std::size_t bytes, int rights, int flags, int file,
             off64_t offset) noexcept {
  return mmap(wanted, bytes, rights, flags, file, offset);
}

int munmap(void* address, std::size_t bytes) noexcept {
  note_release(address);
  return static_cast<int>(syscall(SYS_munmap, address, bytes));
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
