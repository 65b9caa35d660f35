#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "probes/counts/line_counts.hpp"
#include "probes/process/probed_process.hpp"

// Each of these runs a target once, and counts something in all that its processes do.
namespace slowdiff {

struct CountFailed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Instrument {
  std::string name;  // counts are alike only if this is
  // Throws CountFailed.
  LineCounts (*count)(ProbeTarget target, const ProbeLimits& limits);
  bool sees_the_launcher = false;
};

// Absent where the machine lacks them.
std::optional<Instrument> hardware_counter();
std::optional<Instrument> cachegrind();
inline constexpr const char* valgrind_remedy =
    "install Valgrind, with `apt install valgrind` or `micromamba install -c conda-forge valgrind`";

Instrument allocation_counter();
// How often each line of Python runs.
Instrument python_line_counter();

// By Callgrind: from the last call of one function to the next call of another.
LineCounts count_between(ProbeTarget target, std::string_view from, std::string_view to);

}  // namespace slowdiff
