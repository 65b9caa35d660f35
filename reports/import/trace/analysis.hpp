#pragma once

#include "reports/import/trace/intervals.hpp"
#include "reports/import/trace/trace.hpp"
#include "reports/model/report.hpp"

namespace slowdiff {

// By start, and each range before those nested in it.
void sort_events(Trace& trace);

// Leaves only what began in `regions`, and makes them the steps. Device work goes by its launch,
// since it may run after its region has closed.
void keep_regions(Trace& trace, const std::vector<TimeInterval>& regions);

// A report of one case, whose samples are the steps, or else the whole span. Sorts the events, and
// drops those that are only for drawing.
Report trace_report(Trace& trace);

}  // namespace slowdiff
