#pragma once

#include <algorithm>
#include <cstdint>

#include "probes/process/clock.hpp"

namespace slowdiff {

// Times some microseconds of fixed work, which tell how fast this core is right now. No-ops run at
// the core's full width, which halves whenever a sibling thread is busy, even in another virtual
// machine; the chain of shifts follows the clock rate. Of six kinds of work tried, only formatting
// text tracked real programs better, and that would change with the C library.
//
// Stored reports are compared by this time, so the work must never change.
[[gnu::noinline, gnu::aligned(64)]] inline double time_compute_reference() {
  std::uint64_t best_ns = UINT64_MAX;
  // The better of two, since one may be interrupted.
  for (int attempt = 0; attempt < 2; ++attempt) {
    const std::uint64_t start_ns = monotonic_ns();
    for (int i = 0; i < 500; ++i) asm volatile(".rept 192\nnop\n.endr");
    std::uint64_t state = start_ns;
    for (int i = 0; i < 1000; ++i) {
      state ^= state << 13;
      state ^= state >> 7;
      state ^= state << 17;
      asm volatile("" : "+r"(state));
    }
    best_ns = std::min(best_ns, monotonic_ns() - start_ns);
  }
  return static_cast<double>(best_ns) / 1e9;
}

}  // namespace slowdiff
