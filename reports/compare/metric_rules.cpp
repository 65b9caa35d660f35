#include "reports/compare/metric_rules.hpp"

#include "reports/compare/policy.hpp"

namespace slowdiff {
namespace {

bool is_sampled(const Metric& metric) {
  return !metric.is_memory() && !metric.is_count() && !metric.is_once_a_process();
}

bool is_named(const CompareOptions& options, const Metric& metric) {
  return metric.name == options.metric.name ||
         (options.names_metrics &&
          std::ranges::count(options.others, metric.name, &Metric::name) > 0);
}

}  // namespace

MetricRule rule_for(const CompareOptions& options, const Metric& metric, const Case& base,
                    const Case& head) {
  const bool is_asked_for = is_named(options, metric);
  MetricRule rule{.metric = metric,
                  .threshold = threshold_for(options, base, head),
                  .is_gated = is_asked_for || metric.is_memory(),
                  .is_asked_for = is_asked_for};
  const auto own = options.thresholds.find(metric.name);
  const bool has_own = own != options.thresholds.end();
  const bool takes_the_common_one =
      metric.name == options.metric.name && (options.threshold || base.threshold || head.threshold);
  if (has_own) rule.threshold = own->second;
  if (metric.is_memory() && (has_own || !takes_the_common_one)) {
    if (!has_own) rule.threshold = policy::memory_threshold;
    // What a harness calls memory can be the size of one object.
    const bool is_reported = is_asked_for && head.named_by_harness && !lacks_own_memory(head);
    if (!is_reported)
      rule.least_change =
          policy::least_memory_bytes * std::min(1.0, rule.threshold / policy::memory_threshold);
  } else if (metric.is_once_a_process() && !is_asked_for && !has_own) {
    rule.threshold = policy::one_off_threshold;
    rule.least_change = policy::least_one_off_seconds;
  }
  return rule;
}

std::vector<MetricRule> rules_for(const CompareOptions& options, const Case& base, const Case& head,
                                  std::size_t cases) {
  static const std::vector<Metric> always{"setup", "first_call"};
  std::vector<MetricRule> rules;
  const auto add = [&](const Metric& metric) {
    const auto is_it = [&](const MetricRule& rule) { return rule.metric.name == metric.name; };
    if (std::ranges::none_of(rules, is_it)) rules.push_back(rule_for(options, metric, base, head));
  };
  add(options.metric);
  std::ranges::for_each(options.others, add);
  const auto gated = static_cast<double>(std::max<std::size_t>(rules.size() - 1, 1));
  // A count misses waits, caches and the kernel.
  if (std::ranges::any_of(rules, &Metric::is_count, &MetricRule::metric)) {
    add("wall");
    if (!rules.back().is_gated) rules.back().threshold = policy::threshold;
  }
  std::ranges::for_each(always, add);
  for (MetricRule& rule : rules) {
    rule.error =
        policy::other_metrics_error / gated / static_cast<double>(std::max<std::size_t>(cases, 1));
  }
  return rules;
}

Metric paired_metric(const CompareOptions& options) {
  if (is_sampled(options.metric)) return options.metric;
  const auto found = std::ranges::find_if(options.others, is_sampled);
  return found != options.others.end() ? *found : Metric("wall");
}

bool lacks_own_memory(const Case& measured) {
  return measured.named_by_harness && !measured.summaries.contains("memory") &&
         std::ranges::none_of(measured.processes, [](const ProcessRun& process) {
           return process.counter_samples.contains("memory");
         });
}

}  // namespace slowdiff
