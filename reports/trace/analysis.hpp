#pragma once

#include "reports/model/report.hpp"
#include "reports/trace/intervals.hpp"
#include "reports/trace/trace.hpp"

namespace slowdiff {

// By start, and each range before those nested in it.
void sort_events(Trace& trace);

// Leaves only what began in `regions`, and makes them the steps. Device work goes by its launch,
// since it may run after its region has closed.
void keep_regions(Trace& trace, const std::vector<TimeInterval>& regions);

// A report of one case, whose samples are the steps, or else the whole span. Sorts the events, and
// drops those that are invalid or only for drawing.
Report trace_report(Trace& trace);

}  // namespace slowdiff
