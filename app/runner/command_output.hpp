#pragma once

#include <array>
#include <functional>

#include "app/workers/worker.hpp"

namespace slowdiff {

// These set `output_digest` for a command that prints the same each time. They make untimed runs of
// their own, since a timed one writes to /dev/null.

// For `run`, in each of the case's processes.
void record_output(Case& measured, const CasePlan& plan, Worker& launcher);

// For `ab`, once, with a launcher that has the base in slot 0 and the head in slot 1. `enter` is
// called before each run of a side.
void record_outputs(std::array<Case, 2>& sides, const std::array<const CasePlan*, 2>& plans,
                    Worker& launcher, const std::function<void(int side)>& enter);

}  // namespace slowdiff
