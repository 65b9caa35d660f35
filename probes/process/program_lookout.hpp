#pragma once

#include <future>
#include <vector>

#include "probes/process/started_program.hpp"

namespace slowdiff {

// Looks now and then at the programs that start below us from here on, without touching them. It
// needs no permission, and misses those that last only a few milliseconds.
class ProgramLookout {
 public:
  // `chooses` is called on a thread of its own.
  explicit ProgramLookout(ProgramFilter chooses);
  ~ProgramLookout();

  // The first few that were chosen. To be called once.
  std::vector<StartedProgram> finish();

 private:
  std::promise<void> finished_;
  std::future<std::vector<StartedProgram>> seen_;
};

}  // namespace slowdiff
