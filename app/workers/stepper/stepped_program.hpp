#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "app/workers/launcher/shell_log.hpp"
#include "app/workers/stepper/step_lines.hpp"
#include "support/descriptor.hpp"

namespace slowdiff {

struct StepCommand {
  std::vector<std::string> argv;
  Variables variables{"", {}};
  std::string cwd;
  // Of the lines that end a step. Without one, the program tells of them through $SLOWDIFF_STEPS.
  std::string pattern;
};

// A running program whose steps are counted. Methods throw Refusal if it fails.
class SteppedProgram {
 public:
  explicit SteppedProgram(StepCommand command);

  // Waits until `steps` has grown. Returns false once the program has ended well.
  bool await_step();
  // Counts the steps that have ended already.
  void catch_up();

  const std::string& last_line() const { return streams_.front().lines.last_match(); }
  // Once it has ended.
  std::optional<std::uint64_t> final_peak_bytes() const;

  // The program, and then all that it has started.
  std::vector<pid_t> processes() const;
  void send(int signal) const;
  // Reads its output until it has ended, or `is_done` says so.
  void await_exit(double seconds, const std::function<bool()>& is_done = {});

  std::uint64_t steps = 0;

 private:
  struct Stream {
    Descriptor ours, theirs;  // the second stays open, so that the first never reads as closed
    StepLines lines;
    bool is_error = false;
  };

  // Returns whether any had something.
  bool read_streams(int timeout_ms);
  std::optional<siginfo_t> death() const;

  std::vector<Stream> streams_;
  std::optional<ShellLog> shell_log_;
  Descriptor child_signals_;
  pid_t pid_ = 0;
};

}  // namespace slowdiff
