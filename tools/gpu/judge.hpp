// What gpu-check expects of a measured case. Each function gives what is wrong, if anything.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reports/json/fields.hpp"
#include "reports/model/diff.hpp"

namespace slowdiff::gpu_check {

using Faults = std::vector<std::string>;

// Seconds per call, by four instruments.
struct Times {
  std::optional<double> launch, wall, events, cupti;
};

Times times_of(const Case& measured);

// A case is refused, or each call launches one kernel unless one of the last two is set.
struct Expectation {
  Status status = Status::ok;
  std::string reason;    // a part of it
  bool library = false;  // how many kernels a library launches is its own affair
  bool copies = false;   // one copy, and no kernel
};

// From the first of a gpu_check.json's "expect" whose "where" holds.
Expectation expectation_for(const Case& measured, const Field& rules);

// A case that is not refused needs every figure and the known launch counts.
Faults judge_outcome(const Case& measured, const Expectation& expected);

// Whether the instruments agree. A `device_bound` case keeps the GPU busy from event to event.
Faults judge_times(const Times& times, bool device_bound);

// For a trace of torch_steps.py.
Faults judge_torch_trace(const Case& traced);

// For a comparison with a planted fault, which is an entry of faults.json.
Faults judge_fault(const CaseDiff& compared, const Value& fault);

struct Trials {
  int done = 0, slower = 0, faster = 0, unmeasured = 0;
};

// Runs twenty, or as many as fit: each starts many processes, so its length goes by how long the
// driver takes to start. A trial that gives nothing ends them.
Trials run_trials(const std::function<std::optional<Verdict>(int number)>& trial,
                  const std::function<double()>& seconds_left);

// One trial in ten may miss a change, and none may find one that is not there.
Faults judge_trials(const Trials& trials, bool is_changed);

// With a `line`, as "a.cu:7", it must be slower for a cause there. Without, it must be the same.
Faults judge_commit(const CaseDiff& compared, const std::string& line);
// For `ab` on nvbench_suite.cu, with its second state twice as long in the head.
Faults judge_nvbench_diff(const Diff& diff);

}  // namespace slowdiff::gpu_check
