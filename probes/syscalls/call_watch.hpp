#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace slowdiff {

// A system call that is about to be made. Its thread is stopped, so what /proc says of it holds.
struct PendingCall {
  pid_t thread = 0;
  int number = 0;
  std::array<std::uint64_t, 6> arguments{};

  // "/proc/1234/"
  std::string folder() const;
  // The text that an argument points to. Absent where Yama forbids reading it.
  std::optional<std::string> text(int argument) const;
  // The same for a list of texts, such as a program's arguments.
  std::vector<std::string> words(int argument) const;
  // Fills as much of `bytes` as can be read from its memory.
  void copy(std::uint64_t address, std::span<std::byte> bytes) const;
  // Whether slowdiff itself makes it, or one of its forks.
  bool is_ours() const;
};

// Calls `work` on a thread of its own, and tells `note` of each call with one of these numbers that
// it makes, or any process that it starts. It needs no ptrace. False, with `work` not called, where
// seccomp cannot notify us: before Linux 5.5, or in a sandbox.
bool watch_calls(const std::vector<int>& numbers,
                 const std::function<void(const PendingCall&)>& note,
                 const std::function<void()>& work);

}  // namespace slowdiff
