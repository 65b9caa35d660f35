#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "probes/process/child.hpp"

namespace slowdiff {

// The end of a child's output, in memory that its keeper shares with us.
struct OutputRing {
  std::atomic<std::uint64_t> written = 0;
  std::array<char, 20480> bytes{};  // more than is shown, so that it can be masked before it is cut
};

// The life of a keeper process, freshly forked. It starts the child, and sends two ints on `link`:
// the child's pid, and later its wait status. When `link` closes it kills all that is left. A held
// child waits for a byte on `gate`.
[[noreturn]] void keep_child(const ProcessSpec& spec, int link, int gate, OutputRing& output);

}  // namespace slowdiff
