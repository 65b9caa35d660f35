#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <thread>

#include "probes/process/child.hpp"
#include "probes/process/started_program.hpp"
#include "support/descriptor.hpp"

namespace slowdiff {

// Runs a command, and holds chosen programs that it starts before their first instruction. All
// else in its tree runs freely. Where ptrace is forbidden the command is not run at all.
class ProgramTrap {
 public:
  // `chooses` is called on a thread of its own.
  ProgramTrap(ProcessSpec command, ProgramFilter chooses);
  ~ProgramTrap();

  // Lets the program go that it gave last. Absent once the command has ended, or the time is up.
  std::optional<StartedProgram> next(double timeout_seconds);
  // Has the program that it gave last exit with 0, without running.
  void skip();
  // Whether the command has started another one without waiting for that.
  bool holds_more() const;

  // Absent if it has not ended.
  std::optional<ExitStatus> status() { return child_.wait(0); }
  std::string output_tail() const { return child_.output_tail(); }

 private:
  struct Held {
    pid_t pid = 0;
    StartedProgram program;
  };

  void follow();
  bool hold_if_chosen(pid_t pid);

  Child child_;
  ProgramFilter chooses_;
  Pipe arrivals_ = make_pipe();  // a byte for each of `waiting_`
  mutable std::mutex mutex_;
  std::deque<Held> waiting_;
  pid_t given_ = 0;
  std::thread tracer_;
};

}  // namespace slowdiff
