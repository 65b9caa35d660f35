#include "reports/render/outline/variants.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "reports/model/gpu_counters.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

std::optional<double> median_if_any(const std::vector<double>& values) {
  return values.empty() ? std::nullopt : std::optional(median(values));
}

std::vector<std::string> work_keys_of(const Cases& cases) {
  std::vector<std::string> keys = varying_params(cases);
  std::erase_if(keys, [&](const std::string& key) { return !sets_work(cases, key); });
  return keys;
}

// In the order in which each name first appears.
template <typename Name>
std::vector<Cases> grouped(const Cases& cases, Name name_of) {
  std::vector<Cases> groups;
  std::unordered_map<std::string, std::size_t> places;
  for (const Case* measured : cases) {
    const auto [place, is_new] = places.try_emplace(name_of(*measured), groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(measured);
  }
  return groups;
}

Cases with_rivals_adjacent(const Cases& cases) {
  const std::vector<std::string> keys = work_keys_of(cases);
  Cases ordered;
  for (const Cases& rivals : grouped(cases, [&](auto& each) { return settings_of(each, keys); })) {
    ordered.insert(ordered.end(), rivals.begin(), rivals.end());
  }
  return ordered;
}

}  // namespace

std::vector<Cases> measured_by_scenario(const Report& report) {
  Cases cases;
  for (const Case& measured : report.cases) {
    if (measured.status == Status::ok) cases.push_back(&measured);
  }
  std::vector<Cases> groups =
      grouped(cases, [](const Case& measured) { return measured.scenario; });
  for (Cases& group : groups) group = with_rivals_adjacent(group);
  return groups;
}

std::vector<std::string> varying_params(const Cases& cases) {
  struct Seen {
    const Param* first;
    std::size_t alike = 0;
  };
  std::map<std::string, Seen> seen;
  for (const Case* measured : cases) {
    for (const auto& [key, param] : measured->params) {
      Seen& entry = seen.try_emplace(key, Seen{&param}).first->second;
      if (*entry.first == param) ++entry.alike;
    }
  }
  std::vector<std::string> keys;
  for (const auto& [key, entry] : seen) {
    if (entry.alike < cases.size()) keys.push_back(key);
  }
  return keys;
}

bool sets_work(const Cases& cases, const std::string& key) {
  if (key == "op" || key == "dtype" || key == "object") return true;
  return std::all_of(cases.begin(), cases.end(), [&](const Case* measured) {
    const auto found = measured->params.find(key);
    return found != measured->params.end() && found->second.number;
  });
}

std::string param_text(const Case& measured, const std::string& key) {
  const auto found = measured.params.find(key);
  return found == measured.params.end() ? "" : found->second.text;
}

std::string settings_of(const Case& measured, const std::vector<std::string>& keys) {
  std::vector<std::string> settings;
  for (const std::string& key : keys) {
    if (measured.params.contains(key)) settings.push_back(key + "=" + param_text(measured, key));
  }
  return join(settings, ", ");
}

std::vector<std::optional<double>> ratios_to_fastest(const Cases& cases) {
  std::vector<std::optional<double>> ratios(cases.size());
  // A kernel's launches with other grids need not do the same work.
  if (cases.empty() || cases.front()->counters.contains(gpu_counter::launches)) return ratios;
  const std::vector<std::string> work_keys = work_keys_of(cases);
  if (work_keys == varying_params(cases)) return ratios;
  std::unordered_map<std::string, std::vector<std::pair<double, std::size_t>>> rivals;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const std::optional<Estimate> time = wall_time(*cases[i]);
    if (!time || !(time->median > 0)) continue;
    rivals[settings_of(*cases[i], work_keys)].emplace_back(time->median, i);
  }
  for (const auto& [work, times] : rivals) {
    if (times.size() < 2) continue;
    const double fastest = std::min_element(times.begin(), times.end())->first;
    for (const auto& [seconds, i] : times) ratios[i] = seconds / fastest;
  }
  return ratios;
}

std::optional<double> figure_of(const Case& measured, const Metric& metric) {
  const std::optional<Estimate> found = estimate(measured, metric);
  return found ? std::optional(found->median) : std::nullopt;
}

Rate main_rate(const Cases& cases) {
  for (const Rate& rate :
       {Rate{"flop_per_second", "FLOP/s", "FLOP/s"}, Rate{"bytes_per_second", "bytes/s", "B/s"},
        Rate{"items_per_second", "items/s", "/s"}}) {
    for (const Case* measured : cases) {
      if (figure_of(*measured, rate.metric)) return rate;
    }
  }
  return {"items_per_second", "", ""};
}

std::optional<Estimate> wall_time(const Case& measured) {
  return measured.seconds ? measured.seconds : estimate(measured, "wall");
}

std::optional<double> cold_cost(const Case& measured, const std::string& name) {
  std::vector<double> values;
  for (const ProcessRun& process : measured.processes) {
    const auto found = process.cold.find(name);
    if (found != process.cold.end()) values.push_back(found->second);
  }
  return median_if_any(values);
}

std::optional<double> cold_total(const Case& measured) {
  const std::optional<double> call = first_call(measured);
  if (!call) return std::nullopt;
  return *call + cold_cost(measured, "context").value_or(0) +
         cold_cost(measured, "handle").value_or(0);
}

bool is_unsettled(const Case& measured) {
  const auto& processes = measured.processes;
  const auto unsettled = std::count_if(processes.begin(), processes.end(), [](auto& process) {
    return !process.settled.value_or(true);
  });
  return unsettled > 0 && 2 * unsettled >= std::ssize(processes);
}

}  // namespace slowdiff
