#pragma once

#include <string>

#include "app/workers/launcher/command.hpp"

namespace slowdiff {

// For a command that writes to /dev/fd/9 as it goes, and so tells when the work to probe is done.
struct MarkedOutput {
  std::string path;  // where that output is kept
  std::string begin;
  std::size_t skipped = 0;  // times that `begin` comes too early
  std::string end;

  // The region lasts from the one text to the other.
  CommandRun run(LaunchedCommand& command, const RegionMarks& marks) const;
};

}  // namespace slowdiff
