#pragma once

#include <stdexcept>

#include "app/cli/options.hpp"

namespace slowdiff {

struct BuildFailed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// For a command that compares no commits. If it names nothing to measure, this adds the user's
// slowdiff.json, and builds a copy of the working tree as that says.
Options with_built_project(const Options& typed);

}  // namespace slowdiff
