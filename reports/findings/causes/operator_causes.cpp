// The part of a TraceComparison that blames the operators of a trace without a GPU.

#include <fmt/core.h>

#include <algorithm>

#include "reports/findings/causes/thresholds.hpp"
#include "reports/findings/causes/trace_comparison.hpp"
#include "reports/findings/causes/work_change.hpp"
#include "reports/model/trace_names.hpp"
#include "reports/stats/descriptive.hpp"

namespace slowdiff {
namespace {

constexpr double least_pacing_share = 0.002;  // of all operators' time; shorter ones are overhead
constexpr std::size_t fewest_pacing_operators = 5;

// How many times as long the slower side takes for what both do alike. Whatever slows every
// operator, such as a busy data loader or another number of threads, is the fault of none.
double common_pace(const WorkGroup& all) {
  std::vector<double> ratios;
  for (const WorkGroup& part : all.split([](const WorkTotal& row) {
         return row.origin.op + row.origin.shapes + row.origin.types + row.origin.strides;
       })) {
    if (!part.is_on_both_sides() || differ(part.sides[0].calls, part.sides[1].calls) ||
        part.faster().seconds <= least_pacing_share * all.faster().seconds) {
      continue;
    }
    ratios.push_back(part.slower().seconds / part.faster().seconds);
  }
  return ratios.size() < fewest_pacing_operators ? 1 : median(ratios);
}

}  // namespace

double TraceComparison::add_host_operators() {
  const WorkGroup all = work_.of_kind(WorkKind::host_operator);
  const double pace = common_pace(all);
  const auto excess = [&](const WorkGroup& part) {
    return part.slower().seconds - pace * part.faster().seconds;
  };
  std::vector<WorkGroup> operators =
      all.split([](const WorkTotal& row) { return matching_name(row.origin.op); });
  std::ranges::stable_sort(operators, std::greater{}, excess);

  double left = change_seconds_, explained = 0;
  std::size_t named = 0;
  for (WorkGroup& group : operators) {
    const double part = std::min(left, excess(group));
    const double least = change_.decided ? slight_factor : clear_factor;
    if (named == most_of_a_kind || !matters(part / 2)) break;
    if (group.slower().seconds < least * pace * group.faster().seconds ||
        !is_beyond_jitter(group.sides[0].seconds, group.sides[1].seconds, least_idle_share)) {
      continue;
    }
    group.is_operator = true;
    add(describe_kernels(group, change_.unit), part);
    left -= part;
    explained += part;
    ++named;
  }
  return explained;
}

}  // namespace slowdiff
