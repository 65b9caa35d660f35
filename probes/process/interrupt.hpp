#pragma once

#include <exception>
#include <initializer_list>

namespace slowdiff {

// Thrown by waits after Ctrl-C, so that destructors clean up and finished work can be saved.
class Interrupted : public std::exception {
 public:
  const char* what() const noexcept override { return "interrupted"; }
};

// From here on SIGINT, SIGTERM and their like are noted instead of ending the process.
void catch_interrupts();

// The signal that was noted, or 0.
int interrupting_signal();
void throw_if_interrupted();

// While one exists, waits ignore an interrupt: for cleaning up after it. After repeated Ctrl-C they
// time out.
class UninterruptedScope {
 public:
  UninterruptedScope();
  UninterruptedScope(const UninterruptedScope&) = delete;
  UninterruptedScope& operator=(const UninterruptedScope&) = delete;
  ~UninterruptedScope();
};

// The index of the first descriptor that is readable or closed, or -1 on time-out.
int wait_readable(std::initializer_list<int> descriptors, double timeout_seconds);

}  // namespace slowdiff
