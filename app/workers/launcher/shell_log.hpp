#pragma once

#include <string>
#include <vector>

#include "app/workers/launcher/variables.hpp"

namespace slowdiff {

// What shell_watch.so reports from the shells of one command.
class ShellLog {
 public:
  // Adds the variables that load it to `environment`. Throws Refusal if it is not installed.
  explicit ShellLog(Variables& environment);

  // The signal that killed a part of the command since the last call, or 0.
  int take_fatal_signal();

 private:
  Descriptor library_, log_ = make_memory_file();
};

}  // namespace slowdiff
