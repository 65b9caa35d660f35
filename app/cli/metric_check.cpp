#include "app/cli/metric_check.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "app/engine/record.hpp"
#include "reports/model/metric.hpp"
#include "scenarios/plan.hpp"
#include "support/error.hpp"
#include "support/strings.hpp"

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
  for (const Metric& metric : named_in(options)) {
    if (std::ranges::count(names, metric.name) > 0) continue;
    throw InputError(fmt::format("--metric: {} has no metric \"{}\"; {}", workload, metric.name,
                                 suggest(metric.name, names)));
  }
}

}  // namespace

std::vector<Metric> named_in(const Options& options) {
  std::vector<Metric> metrics;
  if (!options.metric) return metrics;
  for (const std::string_view word : split(*options.metric, ',')) {
    const std::string name(trim(word));
    if (name.empty()) throw InputError("--metric takes names between commas, as in: wall,memory");
    if (std::ranges::count(metrics, name, &Metric::name) == 0) metrics.emplace_back(name);
  }
  return metrics;
}

bool names_metric(const Options& options, Metric::Kind kind) {
  return std::ranges::any_of(named_in(options),
                             [&](const Metric& metric) { return metric.is(kind); });
}

std::map<std::string, double> thresholds_in(const Options& options) {
  std::vector<std::string> compared{"setup", "first_call"};
  if (!options.metric) compared.insert(compared.end(), {"wall", "memory", "gpu_memory"});
  for (const Metric& metric : options.metric ? named_in(options) : device_code_metrics())
    compared.push_back(metric.name);
  std::map<std::string, double> thresholds;
  for (const std::string& given : options.thresholds) {
    const std::size_t sign = given.rfind('=');
    const std::string name = sign == npos ? "" : given.substr(0, sign);
    if (sign != npos && std::ranges::count(compared, name) == 0) {
      throw InputError(fmt::format("--threshold {}: that metric is not compared; {}", given,
                                   suggest(name, compared)));
    }
    thresholds[name] = parse_threshold(given.substr(sign + 1), "--threshold");
  }
  return thresholds;
}

void check_better(const Options& options, bool may_lack_a_time) {
  if (options.better != "higher" || options.metric || may_lack_a_time) return;
  throw InputError("--better higher: wall is better when lower; name a counter with --metric");
}

void check_metric(const Options& options) {
  check_better(options, options.suite == "results");
  if (options.stmt) refuse_a_counter(options, "a statement");
  if (options.suite == "off" && options.command) refuse_a_counter(options, "a command");
  for (const Metric& metric : named_in(options)) {
    if (options.better || metric.has_direction) continue;
    throw InputError(fmt::format(
        "--metric: no metric \"{}\" is known; {}\nIf it is a counter of your own, say which way is "
        "better: --better lower or --better higher",
        metric.name, suggest(metric.name, common_metrics())));
  }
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
