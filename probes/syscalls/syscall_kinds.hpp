#pragma once

#include <cstdint>
#include <string>

namespace slowdiff {

// What ends a call's wait.
enum class Waits : std::uint8_t {
  by_itself,    // time, or a device: nanosleep, fsync
  for_data,     // a thread of the tree, or something outside: read, poll
  for_room,     // likewise, but seldom: write
  for_thread,   // always a thread of the tree: futex
  for_process,  // always the end of one: wait4
};

struct SyscallKind {
  std::string name;
  Waits waits = Waits::by_itself;
  bool wakes = false;  // it can end another thread's wait
};

// An unknown number is named "syscall_NUMBER".
SyscallKind syscall_kind(std::uint64_t number);

}  // namespace slowdiff
