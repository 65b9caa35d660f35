#include "probes/tracing/spool/spool.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <new>

#include "probes/process/clock.hpp"

namespace slowdiff::spool {
namespace {

constexpr std::size_t longest_text = 16'000;
constexpr std::size_t most_spool_bytes = std::size_t{1} << 30;

// Nothing here has a destructor: other threads and exit handlers may record until the very end.
struct State {
  std::mutex mutex;
  RecordKind opening = RecordKind::nvtx_opened;
  std::array<char, PATH_MAX> folder{};

  struct File {
    std::array<char, PATH_MAX + 16> path{};
    char* first_chunk = nullptr;  // stays mapped, for the count of lost records
    char* chunk = nullptr;
    std::size_t used = 0;
    std::size_t size = 0;
    bool full = false;
  } file;
};
constinit State state;

// Growing a file past this limit would kill the program with SIGXFSZ.
bool may_grow_to(std::size_t size) {
  rlimit limit{};
  return size <= most_spool_bytes && getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;
}

// No descriptor is kept, since programs close the ones that they do not know. The blocks are
// reserved, since a store to a mapped hole on a full disk raises SIGBUS.
bool map_next_chunk() {
  State::File& file = state.file;
  if (!may_grow_to(file.size + spool_chunk_bytes)) return false;
  const int descriptor = file.size == 0 ? mkostemp(file.path.data(), O_CLOEXEC)
                                        : ::open(file.path.data(), O_RDWR | O_CLOEXEC);
  if (descriptor < 0) return false;
  const auto offset = static_cast<off_t>(file.size);
  void* chunk = MAP_FAILED;
  if (posix_fallocate(descriptor, offset, spool_chunk_bytes) == 0) {
    chunk =
        mmap(nullptr, spool_chunk_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, offset);
  }
  close(descriptor);
  if (chunk == MAP_FAILED) return false;

  if (file.chunk != file.first_chunk) munmap(file.chunk, spool_chunk_bytes);
  file.chunk = static_cast<char*>(chunk);
  if (!file.first_chunk) file.first_chunk = file.chunk;
  file.used = 0;
  file.size += spool_chunk_bytes;
  return true;
}

void store(SpoolRecord record, std::string_view text) {
  State::File& file = state.file;
  text = text.substr(0, longest_text);
  const std::size_t size = sizeof record + (text.size() + 7) / 8 * 8;
  if (!file.full && file.used + size > spool_chunk_bytes) file.full = !map_next_chunk();
  if (file.full) {
    if (file.first_chunk) ++std::launder(reinterpret_cast<SpoolRecord*>(file.first_chunk))->amount;
    return;
  }
  record.size = 0;
  record.text_size = static_cast<std::uint16_t>(text.size());
  auto* stored = new (file.chunk + file.used) SpoolRecord(record);
  std::copy(text.begin(), text.end(), file.chunk + file.used + sizeof record);
  std::atomic_ref(stored->size).store(static_cast<std::uint32_t>(size), std::memory_order_release);
  file.used += size;
}

void create_file() {
  State::File& file = state.file;
  std::snprintf(file.path.data(), file.path.size(), "%s/spool-XXXXXX", state.folder.data());
  file.full = !map_next_chunk();
  store({.kind = state.opening,
         .start_ns = monotonic_ns(),
         .place = static_cast<std::uint32_t>(getpid())},
        program_invocation_short_name);
}

void leave_parents_file() {
  State::File& file = state.file;
  if (file.chunk != file.first_chunk) munmap(file.chunk, spool_chunk_bytes);
  if (file.first_chunk) munmap(file.first_chunk, spool_chunk_bytes);
  file = {};
  state.mutex.unlock();
}

}  // namespace

bool open(RecordKind opening) noexcept {
  const char* folder = std::getenv(spool_folder_variable);
  if (!folder || std::strlen(folder) >= state.folder.size()) return false;
  const int saved_errno = errno;
  std::strcpy(state.folder.data(), folder);
  state.opening = opening;
  pthread_atfork([] { state.mutex.lock(); }, [] { state.mutex.unlock(); }, leave_parents_file);
  const std::lock_guard lock(state.mutex);
  create_file();
  errno = saved_errno;
  return true;
}

void append(SpoolRecord record, std::string_view text) noexcept {
  const int saved_errno = errno;
  const std::lock_guard lock(state.mutex);
  if (!state.file.chunk && !state.file.full) create_file();
  store(record, text);
  errno = saved_errno;
}

}  // namespace slowdiff::spool
