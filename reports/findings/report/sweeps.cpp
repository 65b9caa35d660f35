#include "reports/findings/report/sweeps.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "reports/stats/metric.hpp"

namespace slowdiff {
namespace {

// Leaves one point for each value, in order. "1e3" and "1000" are one value.
void order_points(Sweep& sweep) {
  auto& points = sweep.points;
  std::stable_sort(points.begin(), points.end(),
                   [](const auto& left, const auto& right) { return left.value < right.value; });
  const auto same = [](const auto& left, const auto& right) { return left.value == right.value; };
  points.erase(std::unique(points.begin(), points.end(), same), points.end());
}

}  // namespace

std::optional<Estimate> positive_time(const Case& measured) {
  if (measured.status != Status::ok) return std::nullopt;
  const auto time = measured.seconds ? measured.seconds : estimate(measured, "wall");
  return time && time->median > 0 && std::isfinite(time->median) ? time : std::nullopt;
}

std::string Sweep::label() const {
  const Case& first = first_case();
  std::string varied;
  for (const auto& [name, param] : first.params) {
    const std::string setting = name + "=" + param.text;
    const bool in_id = first.id.find("/" + setting) != std::string::npos ||
                       first.id.find("," + setting) != std::string::npos;
    if (name != parameter && in_id) varied += (varied.empty() ? "/" : ",") + setting;
  }
  return first.scenario + varied;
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
  for (Sweep& sweep : sweeps) order_points(sweep);
  std::erase_if(sweeps, [](const Sweep& sweep) { return sweep.points.size() < 2; });
  return sweeps;
}

Value sweep_evidence(const Sweep& sweep, const SweepPoint& from, const SweepPoint& to) {
  Value evidence = Value::object();
  evidence.set("parameter", sweep.parameter).set("from", from.value).set("to", to.value);
  return evidence;
}

}  // namespace slowdiff
