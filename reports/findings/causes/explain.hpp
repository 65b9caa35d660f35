#pragma once

#include <vector>

#include "reports/model/diff.hpp"

namespace slowdiff {

// The two sides of one compared case.
struct ComparedCase {
  const Case& base;
  const Case& head;
  // What differs in the two machines and in what the two workloads loaded.
  const std::vector<Change>& environment;
  const Metric& metric;
};

// Adds the causes of a change to `diff`, whose verdict, figures and params are set: its findings,
// after any `onset` or `leak` that it has, the largest share first, its stacks, and notes on what
// evidence was missing.
void explain_change(const ComparedCase& compared, CaseDiff& diff);

// The same for a kernel's machine code, whatever the verdict.
void explain_code(const Case& head, CaseDiff& diff);

}  // namespace slowdiff
