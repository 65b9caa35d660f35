#include "app/runner/references.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "app/workers/protocol/compute_reference.hpp"
#include "probes/process/clock.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t buffer_bytes = std::size_t{64} << 20;
constexpr std::size_t buffer_words = buffer_bytes / sizeof(std::uint64_t);
// Each window is next read a whole buffer later, by when it has left the caches.
constexpr std::size_t window_words = buffer_words / 8;
constexpr std::size_t words_per_line = 8;

void keep(std::uint64_t value) {
  asm volatile("" : : "r"(value) : "memory");
}

[[gnu::noinline, gnu::aligned(64)]] void read_memory(const std::uint64_t* words) {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < window_words; i += words_per_line) sum += words[i];
  keep(sum);
}

template <typename Work>
double cpu_seconds_of(Work work) {
  const std::uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
  work();
  return static_cast<double>(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) / 1e9;
}

}  // namespace

References::References() {
  void* buffer =
      mmap(nullptr, buffer_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (buffer == MAP_FAILED) return;
  madvise(buffer, buffer_bytes, MADV_DONTFORK);
  madvise(buffer, buffer_bytes, MADV_HUGEPAGE);
  words_ = static_cast<std::uint64_t*>(buffer);
  std::fill_n(words_, buffer_words, 1);
}

References::~References() {
  if (words_ != nullptr) munmap(words_, buffer_bytes);
}

Figures References::measure() {
  Figures times{{"compute", time_compute_reference()}};
  if (words_ != nullptr) {
    times["memory"] = cpu_seconds_of([&] { read_memory(words_ + next_word_); });
    next_word_ = (next_word_ + window_words) % buffer_words;
  }
  return times;
}

}  // namespace slowdiff
