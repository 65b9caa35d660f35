#include "reports/findings/causes/gpu_findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/findings/causes/late_rank.hpp"
#include "reports/model/trace_names.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

double total_share(const std::vector<Finding>& findings) {
  double total = 0;
  for (const Finding& found : findings) total += *found.share;
  return total;
}

}  // namespace

std::vector<Finding> gpu_findings(const TimeChange& change, const Metric& metric) {
  const auto traced = [](const Case& side) { return side.gpu && side.gpu->calls > 0; };
  if (!traced(change.base) || !traced(change.head) || !std::isnormal(change.seconds)) return {};
  const GpuActivity &base = *change.base.gpu, &head = *change.head.gpu;
  const bool is_trace = change.head.scenario == trace_scenario;
  // Between two events on a stream, the gaps count too.
  const TracedChange traced_change{
      .added_seconds = change.sign * change.seconds,
      .unit = !is_trace                  ? change.unit()
              : !change.head.whole_trace ? "step"
                                         : "trace",
      .decided = change.decided,
      .counts_idle = !metric.is(Metric::Kind::kernel) && !(is_trace && metric.is_gpus_clock()) &&
                     !(base.has_device_events && base.idle.empty() && head.idle.empty()),
      .has_sampled_python = profile_of(change.head).python_sample_seconds.has_value()};

  std::vector<Finding> findings = rank_causes(base, head, traced_change);
  // The totals of all ranks would tell the same again, and less exactly.
  if (total_share(findings) < majority) {
    std::ranges::move(TraceComparison(base, head, traced_change).findings(),
                      std::back_inserter(findings));
    std::ranges::stable_sort(findings, std::greater{}, &Finding::share);
  }
  // Tracing stretches a run, and totals are means where the verdict may rest on medians.
  const double total = std::max(1.0, total_share(findings));
  for (Finding& found : findings) {
    *found.share /= total;
    found.message +=
        fmt::format(", about {} of the {} {}", format_seconds(*found.share * change.seconds),
                    format_seconds(change.seconds), change.verb());
    if (!base.incomplete.empty() || !head.incomplete.empty()) {
      found.message += " (from an incomplete trace)";
    }
  }
  return findings;
}

}  // namespace slowdiff
