#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reports/model/places.hpp"

namespace slowdiff {

// One line of `py-spy record --format raw --threads --full-filenames`.
struct SpiedStack {
  std::string thread;         // its id
  std::vector<Place> frames;  // outermost first, with files as Python names them
  double samples = 0;
};

// Skips what it cannot read, such as the lines of a command that py-spy quotes.
std::vector<SpiedStack> read_py_spy_output(std::string_view text);

// Keeps what a worker's regions ran, without the worker's and pytest-benchmark's frames.
// `own_folder` holds the worker. Returns the share of those samples that still have a frame.
double keep_regions(std::vector<SpiedStack>& stacks, const std::string& own_folder);

// Drops threads besides the main one that stood in one place throughout.
void drop_idle_helpers(std::vector<SpiedStack>& stacks);

}  // namespace slowdiff
