#pragma once

#include "support/descriptor.hpp"
#include "support/error.hpp"

namespace slowdiff {

// slowdiff's standard input is that of every run of a workload.
//
// A pipe may be idle for ever, as those of CI runners are, or be meant for a shell's loop around
// us. So it is left alone, and workloads get an empty file, until one of them reads that file.

// A description of its own, at the start; none if there is no input.
Descriptor open_standard_input();

class PipedInputNeeded : public InputError {
 public:
  explicit PipedInputNeeded(double timeout_seconds);
  double timeout_seconds;
};

// Throws PipedInputNeeded if a workload has read the empty file.
void check_piped_input(double timeout_seconds);
// Puts all of the pipe into that file. Throws InputError if it stays silent, or never ends.
void take_piped_input(double timeout_seconds);

// Calls `measure`, and once more if it turns out to need the pipe.
template <typename Measure>
auto with_piped_input(Measure measure) {
  try {
    return measure();
  } catch (const PipedInputNeeded& need) {
    take_piped_input(need.timeout_seconds);
  }
  return measure();
}

}  // namespace slowdiff
