#pragma once

#include <functional>

#include "app/engine/trial.hpp"

namespace slowdiff {

// These set `output_digest` for a command that prints the same each time. They make untimed runs of
// their own, since a timed one writes to /dev/null.

// For `run`, in each of the case's processes.
void record_output(Case& measured, const CasePlan& plan, Worker& launcher);

// For `ab`, once, with a launcher that has the base in slot 0 and the head in slot 1. `enter`
// chooses the side of the next run.
void record_outputs(TrialSide& base, TrialSide& head, Worker& launcher,
                    const std::function<void(std::size_t side)>& enter);

}  // namespace slowdiff
