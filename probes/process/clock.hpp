#pragma once

#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <ctime>

namespace slowdiff {

inline std::uint64_t clock_ns(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<std::uint64_t>(now.tv_sec) * 1'000'000'000 + now.tv_nsec;
}

inline double clock_seconds(clockid_t clock) {
  return static_cast<double>(clock_ns(clock)) * 1e-9;
}

inline std::uint64_t monotonic_ns() {
  return clock_ns(CLOCK_MONOTONIC);
}

inline double monotonic_seconds() {
  return clock_seconds(CLOCK_MONOTONIC);
}

// A thread's time on a CPU, its time in the queue for one, and how many turns it has had.
struct SchedulerCounts {
  std::uint64_t running_ns = 0, ready_ns = 0, slices = 0;

  double ready_seconds() const { return static_cast<double>(ready_ns) * 1e-9; }
};

// From an open schedstat file; zeros where the kernel keeps none.
inline SchedulerCounts read_schedstat(int descriptor) {
  std::array<char, 96> text{};
  if (pread(descriptor, text.data(), text.size() - 1, 0) <= 0) return {};
  char* rest = text.data();
  const auto next = [&] { return std::strtoull(rest, &rest, 10); };
  return {next(), next(), next()};
}

}  // namespace slowdiff
