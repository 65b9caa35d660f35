#include "reports/findings/report/sweeps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <unordered_map>

#include "reports/stats/metric.hpp"
#include "support/strings.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

void add_settings(const Report& report, std::vector<Sweep>& sweeps) {
  std::map<std::string_view, std::size_t> scenario_size;
  std::map<std::array<std::string_view, 3>, std::size_t> cases_with;
  for (const Case& measured : report.cases) {
    ++scenario_size[measured.scenario];
    for (const auto& [name, param] : measured.params) {
      ++cases_with[{measured.scenario, name, param.text}];
    }
  }
  for (Sweep& sweep : sweeps) {
    const Case& first = sweep.first_case();
    for (const auto& [name, param] : first.params) {
      const bool varies =
          cases_with[{first.scenario, name, param.text}] < scenario_size[first.scenario];
      if (varies && name != sweep.parameter) sweep.settings.push_back(name + "=" + param.text);
    }
    std::ranges::sort(sweep.settings);
  }
}

}  // namespace

std::optional<Estimate> positive_time(const Case& measured) {
  if (measured.status != Status::ok) return std::nullopt;
  const auto time = measured.seconds ? measured.seconds : estimate(measured, "wall");
  return time && time->median > 0 && std::isfinite(time->median) ? time : std::nullopt;
}

std::string label_of(const std::string& scenario, const std::vector<std::string>& settings) {
  return join({scenario, join(settings, ",")}, "/");
}

std::string value_text(double value) {
  return value == std::floor(value) ? plain_number(value) : fmt::format("{:.6g}", value);
}

std::string params_key(const Params& params, std::span<const std::string> left_out) {
  std::string key;
  for (const auto& [name, param] : params) {
    if (std::find(left_out.begin(), left_out.end(), name) != left_out.end()) continue;
    key.append(1, '\0').append(name).append(1, '\0').append(param.text);
  }
  return key;
}

std::vector<Sweep> find_sweeps(const Report& report) {
  std::vector<Sweep> sweeps;
  std::unordered_map<std::string, std::size_t> index_of;
  for (const Case& measured : report.cases) {
    const auto time = measured.params.empty() ? std::nullopt : positive_time(measured);
    if (!time) continue;
    for (const auto& [name, param] : measured.params) {
      if (!param.number || !std::isfinite(*param.number)) continue;
      const std::string key =
          measured.scenario + '\0' + name + params_key(measured.params, std::span(&name, 1));
      const auto [entry, is_new] = index_of.try_emplace(key, sweeps.size());
      if (is_new) sweeps.push_back({.parameter = name});
      sweeps[entry->second].points.push_back(
          {&measured, *param.number, time->median,
           time->interval.value_or(Interval{time->median, time->median})});
    }
  }
  for (Sweep& sweep : sweeps) {
    // One point for each value, in order. "1e3" and "1000" are one value.
    std::ranges::stable_sort(sweep.points, {}, &SweepPoint::value);
    const auto doubles = std::ranges::unique(sweep.points, {}, &SweepPoint::value);
    sweep.points.erase(doubles.begin(), doubles.end());
  }
  std::erase_if(sweeps, [](const Sweep& sweep) { return sweep.points.size() < 2; });
  if (!sweeps.empty()) add_settings(report, sweeps);
  return sweeps;
}

Finding sweep_finding(FindingKind kind, const Sweep& sweep, const SweepPoint& from,
                      const SweepPoint& to) {
  Finding found{.kind = kind, .span = SweepSpan{sweep.parameter, from.value, to.value}};
  return found.with("parameter", sweep.parameter).with("from", from.value).with("to", to.value);
}

}  // namespace slowdiff
