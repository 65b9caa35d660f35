#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace slowdiff {

// A spool is the file in which one tracer keeps what it saw in one process. It is made of chunks,
// each of which holds records and then zeros.

// Names the folder for spools. Without it, the tracers do nothing.
inline constexpr const char* spool_folder_variable = "SLOWDIFF_SPOOL_DIR";

inline constexpr std::size_t spool_chunk_bytes = 256 << 10;

enum class RecordKind : std::uint16_t {
  // First in a spool. `place` is the process, and `amount` the records that found no room.
  nvtx_opened,
  cupti_opened,

  push,  // with `pop`: `amount` is the domain
  pop,
  range_start,  // with `range_end`: `amount` is the range's id
  range_end,
  mark,
  thread_name,

  kernel,  // its text opens with a SpoolLaunch
  copy,    // with `memset`: `amount` is bytes
  memset,
  device_wait,
  runtime_call,  // with `driver_call`: `amount` is what it returned
  driver_call,
  device,   // its text opens with a SpoolDevice
  context,  // the process made one, so it may have GPU work

  dropped,   // `amount` records
  problem,   // the text says why the trace is incomplete
  finished,  // the process exited, and nothing is left in a buffer
};

// Its text follows it. Times are of CLOCK_MONOTONIC; 0 means that CUPTI could not tell.
struct SpoolRecord {
  std::uint32_t size = 0;  // with the text and padding; written last, so none is ever half there
  RecordKind kind = RecordKind::mark;
  std::uint16_t text_size = 0;
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
  std::uint64_t amount = 0;
  std::uint32_t place = 0;  // a thread, or a stream
  std::uint32_t device = 0;
  std::uint32_t context = 0;
  std::uint32_t correlation = 0;
};

struct SpoolLaunch {
  std::array<std::uint32_t, 3> grid{}, block{};
  std::uint32_t registers = 0, shared_bytes = 0, local_bytes = 0;
  std::uint32_t padding = 0;
  std::uint64_t local_total_bytes = 0;
};

// The limits are those of one multiprocessor.
struct SpoolDevice {
  std::array<unsigned char, 16> uuid{};
  std::uint32_t major = 0, minor = 0, kilohertz = 0;
  std::uint32_t multiprocessors = 0, warps = 0, blocks = 0, registers = 0, shared_bytes = 0;
};

}  // namespace slowdiff
