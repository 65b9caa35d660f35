#pragma once

#include <string>

#include "probes/process/child.hpp"
#include "probes/tracing/spool_reader.hpp"
#include "reports/model/report.hpp"

namespace slowdiff {

struct TracedProgram {
  Recorded recorded;
  std::string failure;  // of the program, or else of the GPU tracer
  bool interrupted = false;
};

// Runs a program to its end under the tracers. What it did is kept even after a crash or Ctrl-C.
TracedProgram trace_program(ProcessSpec process);

// A report of one case, named `id`. It uses up the trace, so save that first.
Report summarise(TracedProgram traced, const std::string& id);

}  // namespace slowdiff
