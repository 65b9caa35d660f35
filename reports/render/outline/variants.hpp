#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/model/metric.hpp"

namespace slowdiff {

using Cases = std::vector<const Case*>;

// The cases that ran, by scenario, with the variants of each piece of work side by side.
std::vector<Cases> measured_by_scenario(const Report& report);

// The parameters that differ among `cases`, or that only some of them have.
std::vector<std::string> varying_params(const Cases& cases);

// Numbers, `op`, `dtype` and `object` say what work is done; other parameters say how.
bool sets_work(const Cases& cases, const std::string& key);

// "" if the case has no such parameter.
std::string param_text(const Case& measured, const std::string& key);
// "method=bulk, n=30"
std::string settings_of(const Case& measured, const std::vector<std::string>& keys);

// Each case's time over that of the fastest variant that does the same work; absent for a case
// that has no such rival. `cases` are of one scenario.
std::vector<std::optional<double>> ratios_to_fastest(const Cases& cases);

struct Rate {
  const char* metric;
  const char* title;   // "" if no case has any rate
  const char* symbol;  // follows a prefix such as "G"
};

// The one rate that says most about these cases.
Rate main_rate(const Cases& cases);

// The median of a metric.
std::optional<double> figure_of(const Case& measured, const Metric& metric);
std::optional<Estimate> wall_time(const Case& measured);
// The median over its processes of the first call, or of a one-off cost such as "context".
std::optional<double> cold_cost(const Case& measured, const std::string& name);
// The first call with the one-off costs before it: what timing a lone call would show.
std::optional<double> cold_total(const Case& measured);
// Whether most of its processes were still warming up when they were timed.
bool is_unsettled(const Case& measured);
inline constexpr const char* unsettled_meaning =
    "~: times had not settled after the warm-up; try a longer --warmup.";

}  // namespace slowdiff
