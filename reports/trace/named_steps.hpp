#pragma once

#include <string>
#include <vector>

#include "reports/trace/trace.hpp"

namespace slowdiff {

struct NamedSteps {
  std::string name;  // with N for each number: "decode N"
  std::vector<TimeInterval> intervals;
};

// Finds the ranges with which a program marks the turns of its loop, such as "decode 0" and
// "decode 1", and gives them all one name. A step also takes in what its thread does before the
// next. The events must be sorted.
NamedSteps find_named_steps(Trace& trace);

}  // namespace slowdiff
