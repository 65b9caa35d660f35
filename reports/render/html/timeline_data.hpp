#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "reports/model/gpu_activity.hpp"
#include "support/value.hpp"

namespace slowdiff {

// The seconds per step of each kernel, copy, call and range, in the base and in the head.
using Growth = std::map<std::string, std::array<double, 2>>;

// From the totals of all steps, since a timeline has only the longest events of one.
Growth growth_between(const GpuActivity& base, const GpuActivity& head);

// {tracks, kinds: [[category, name, label, base, head]], spans: [[track, kind, start, seconds]]}.
// A kind whose growth is unknown ends with its label.
Value timeline_data(const std::vector<TimelineSpan>& timeline, const Growth& growth);

}  // namespace slowdiff
