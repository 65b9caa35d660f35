#pragma once

#include <cstdint>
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

}  // namespace slowdiff
