#pragma once

#include "reports/findings/causes/work_groups.hpp"
#include "reports/model/finding.hpp"

namespace slowdiff {

// Tells how an operator or a kernel that grew differs: in calls, shapes, types, kernels or launch.
// `unit` is "step" or "call".
Finding describe_kernels(const WorkGroup& group, const char* unit);

// Adds the operator, module and line under which most of the group's growth lies. A call that waits
// is placed by its count, since its time is that of the work that it waits for.
enum class PlacedBy { time, count };
void add_origin(Finding& found, const WorkGroup& group, PlacedBy measure = PlacedBy::time);

}  // namespace slowdiff
