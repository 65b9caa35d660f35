#include "app/cli/metric_check.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "app/engine/record.hpp"
#include "reports/model/metric.hpp"
#include "support/error.hpp"

namespace slowdiff {
namespace {

// Those that every workload may have. Harnesses, built-ins and plugins add counters.
std::vector<std::string> common_metrics() {
  std::vector<std::string> names = named_metrics();
  names.emplace_back("syscalls");
  std::ranges::copy(sample_counters(), std::back_inserter(names));
  return names;
}

void refuse_a_counter(const Options& options, const char* workload) {
  const std::vector<std::string> names = common_metrics();
  if (!options.metric || std::ranges::count(names, *options.metric) > 0) return;
  throw InputError(fmt::format("--metric: {} has no metric \"{}\"; {}", workload, *options.metric,
                               suggest(*options.metric, names)));
}

}  // namespace

void check_better(const Options& options, bool may_lack_a_time) {
  if (options.better != "higher" || options.metric || may_lack_a_time) return;
  throw InputError("--better higher: wall is better when lower; name a counter with --metric");
}

void check_metric(const Options& options) {
  check_better(options, options.suite == "results");
  if (options.stmt) refuse_a_counter(options, "a statement");
  if (options.suite == "off" && options.command) refuse_a_counter(options, "a command");
  if (!options.metric || options.better || Metric(*options.metric).has_direction) return;
  throw InputError(fmt::format(
      "--metric: no metric \"{}\" is known; {}\nIf it is a counter of your own, say which way is "
      "better: --better lower or --better higher",
      *options.metric, suggest(*options.metric, common_metrics())));
}

void check_metric(const Options& options, const std::vector<CasePlan>& plans) {
  const auto has_no_counters = [](const CasePlan& plan) {
    return std::holds_alternative<CommandWorkload>(plan.workload) ||
           std::holds_alternative<PythonWorkload>(plan.workload);
  };
  if (!plans.empty() && std::ranges::all_of(plans, has_no_counters)) {
    refuse_a_counter(options, "a command or a statement");
  }
}

}  // namespace slowdiff
