#pragma once

#include <string>

namespace slowdiff {

// A case's note starts so if its command runs a benchmark harness, and was timed as a process
// though the user did not ask for that. A comparison of the case is suspect.
inline constexpr const char* harness_note_start =
    "Warning: this is the time of a whole process of ";

// `obstacle` says why its benchmarks were not measured, and what to do about that.
inline std::string harness_note(const std::string& harness, const std::string& obstacle) {
  return harness_note_start + harness +
         ", which says little about its benchmarks. They were not measured: " + obstacle +
         ". If the time of the process is what you want, give --suite off.";
}

}  // namespace slowdiff
