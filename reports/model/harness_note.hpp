#pragma once

#include <string>

namespace slowdiff {

// A case's note starts so if its command is a benchmark harness that was timed as a process.
inline constexpr const char* harness_note_start =
    "Warning: this is the time of a whole process of ";

inline std::string harness_note(const std::string& harness, const std::string& choice) {
  return harness_note_start + harness +
         ". A harness that picks its own iteration count takes as long however fast the code is; "
         "--suite " +
         choice + " measures each benchmark.";
}

}  // namespace slowdiff
