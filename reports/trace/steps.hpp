#pragma once

#include <string>
#include <vector>

#include "reports/trace/launches.hpp"
#include "reports/trace/trace.hpp"

namespace slowdiff {

// One turn of the traced program's loop, with the GPU work that it launched.
struct Step {
  TimeInterval host;
  Coverage work;
  std::int64_t first_work_ns = INT64_MAX;
  std::int64_t queued_until_ns = INT64_MIN;  // behind the work of earlier steps
  std::uint32_t work_count = 0, launch_count = 0, range_count = 0;

  // Until its last work ends, less the time that it queued.
  TimeInterval own_time() const {
    return {std::max(host.start_ns, queued_until_ns), std::max(host.end_ns, work.end_ns())};
  }
};

struct Steps {
  std::vector<Step> all;    // in order; never empty
  std::uint64_t turns = 1;  // of the loop in each: more where they could not be told apart
  // All time, but for the steps that were left out as cut short.
  TimeInterval kept{INT64_MIN, INT64_MAX};
  std::vector<std::string> notes;
  bool is_whole_trace = false;
};

// The marked steps, else those that the program named, else the whole span as one. The trace must
// have events, sorted. It gains a reason to be incomplete if some steps' GPU records are missing.
Steps find_steps(Trace& trace, const Launches& launches);

// The index of the step that launched this work, if one did.
std::optional<std::size_t> step_of(const TraceEvent& work, const Trace& trace,
                                   const Launches& launches, const Steps& steps);

}  // namespace slowdiff
