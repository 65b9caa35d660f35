#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

namespace slowdiff {

// What perf reported of a process tree, as plain events. Times are nanoseconds of CLOCK_MONOTONIC.

struct Registers {
  std::uint64_t instruction = 0, stack = 0, frame = 0;
};

// Stands for `weight` of its counter: seconds for "user_seconds", else events.
struct CounterSample {
  std::uint64_t time_ns = 0;
  pid_t process = 0;
  const char* counter = "";
  double weight = 0;
  std::vector<std::uint64_t> chain;  // by frame pointers, innermost first
  Registers registers;
  std::string stack;  // a copy of its top, where we can unwind this architecture
};

struct AddressChange {
  enum class Kind : std::uint8_t { map, fork, exec };
  std::uint64_t time_ns = 0;
  pid_t process = 0;
  Kind kind = Kind::map;
  pid_t parent = 0;
  std::uint64_t start = 0, size = 0, offset = 0;
  std::string path;
};

// A thread's time on a CPU.
struct Slice {
  pid_t process = 0;
  std::uint64_t begin_ns = 0, end_ns = 0;
  bool ends_thread = false;
};

struct Recording {
  std::vector<CounterSample> samples;
  std::vector<AddressChange> changes;
  std::vector<Slice> slices;
};

}  // namespace slowdiff
