#pragma once

#include "app/engine/source.hpp"

namespace slowdiff {

// Commands, in turns under one launcher.
extern const Driver command_driver;
// A built-in, a plugin, a statement or a lone command, in a fresh worker for each side.
extern const Driver worker_driver;
// A command that is measured by its steps.
extern const Driver steps_driver;
// A suite whose processes speak the workers' protocol, and serve several benchmarks each.
extern const Driver suite_worker_driver;
// A suite whose harness does its own timing.
extern const Driver harness_driver;
// The time in which the GPU executes each call's work, from traced workers.
extern const Driver kernel_driver;

const Driver& driver_for(const Trial& trial, const Metric& metric);

}  // namespace slowdiff
