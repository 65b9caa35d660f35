#include "app/runner/references.hpp"

#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <future>
#include <vector>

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

double measure_load() {
  constexpr double seconds = 0.012;  // some time slices
  constexpr std::size_t most_cpus = 4;
  // Each thread is bound to a CPU, or for so short a time they might share one.
  const auto load_on = [](int cpu) {
    const double start = monotonic_seconds();
    cpu_set_t one{};
    CPU_SET(cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
    const double used = cpu_seconds_of([=] {
      while (monotonic_seconds() < start + seconds) {
      }
    });
    return (monotonic_seconds() - start) / std::max(used, seconds / 20);
  };
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  // Our own CPU is taken last, since new threads start on it.
  const int own = std::max(sched_getcpu(), 0);
  std::vector<std::future<double>> loads;
  for (int step = 1; step <= CPU_SETSIZE; ++step) {
    const int cpu = (own + step) % CPU_SETSIZE;
    if (cpu != own && (!CPU_ISSET(cpu, &allowed) || loads.size() + 1 >= most_cpus)) continue;
    loads.push_back(std::async(std::launch::async, load_on, cpu));
  }
  double total = 0;
  for (std::future<double>& load : loads) total += load.get();
  return total / static_cast<double>(loads.size());
}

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
  constexpr double load_lasts_seconds = 0.2;
  if (monotonic_seconds() > load_expires_) {
    load_ = measure_load();
    load_expires_ = monotonic_seconds() + load_lasts_seconds;
  }
  times["load"] = load_;
  return times;
}

}  // namespace slowdiff
