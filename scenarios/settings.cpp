#include "scenarios/settings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "scenarios/limits.hpp"

namespace slowdiff {
namespace {

void add_setting(std::map<std::string, Setting>& settings, const std::string& typed, bool of_side) {
  Setting setting{.place = (of_side ? "--base/--head " : "--set ") + typed, .of_side = of_side};
  const std::size_t equals = typed.find('=');
  const std::string key = typed.substr(0, equals);
  if (equals == std::string::npos || key.empty() || key == variable_prefix) {
    throw InputError(setting.place + ": write NAME=VALUE, as in size=1000");
  }
  const bool is_variable = key.starts_with(variable_prefix);
  if (!is_variable) check_parameter_name(key, setting.place);
  for (const std::string& value : split_values(typed.substr(equals + 1), !of_side)) {
    setting.axis.values.push_back(is_variable ? Param{value} : read_param(value));
  }
  setting.axis.listed = setting.axis.values.size() > 1;
  settings[key] = setting;
}

// The axes that the command line gives to every grid of a scenario.
Grid set_axes(const ScenarioFile& scenario, const Settings& settings) {
  Grid axes;
  for (const auto& [key, setting] : settings.by_key) {
    if (key.starts_with(variable_prefix)) axes[key] = setting.axis;
    if (!scenario.declared.contains(key)) continue;
    Axis& axis = axes[key] = setting.axis;
    if (scenario.kernel == nullptr) continue;
    for (Param& value : axis.values) value = scenario.kernel->checked(key, value, setting.place);
  }
  return axes;
}

std::size_t weight_in_bytes(const Grid& grid) {
  std::size_t bytes = 0;
  for (const auto& [key, axis] : grid) {
    for (const Param& value : axis.values) bytes += key.size() + value.text.size() + sizeof value;
  }
  return bytes;
}

void check_size(const ScenarioFile& scenario, double cases, std::size_t room) {
  if (cases <= static_cast<double>(room)) return;
  const std::string count = cases < 1e15 ? fmt::format("{:.0f}", cases) : "over 10^15";
  throw InputError(
      fmt::format("{}: the sweep reaches {} cases, and one run is limited to {} in all; shorten "
                  "its lists, or pin some with --set",
                  scenario.source, count, most_cases));
}

// Lays `over` on `under`, each of `grids` between them, having counted what that would give.
std::vector<Grid> layered(const ScenarioFile& scenario, const Grid& over,
                          const std::vector<Grid>& grids, const Grid& under, std::size_t room) {
  std::vector<Grid> result;
  double cases = 0;
  std::size_t bytes = 0;
  for (const Grid& grid : grids) {
    Grid& merged = result.emplace_back(over);
    merged.insert(grid.begin(), grid.end());
    merged.insert(under.begin(), under.end());
    check_size(scenario, cases += count_points(merged), room);
    if ((bytes += weight_in_bytes(merged)) > most_plan_bytes) throw too_much_text(scenario.source);
  }
  return result;
}

// A kernel's grids are written for one device each, with methods that only it has. So
// `--set device=` chooses among them, unless it names a device that none is written for.
void keep_device_grids(std::vector<Grid>& grids, const std::vector<Grid>& written) {
  const auto offers = [](const Grid& grid, const Param& device) {
    const auto found = grid.find("device");
    if (found == grid.end()) return device.text == "cpu";
    return std::count(found->second.values.begin(), found->second.values.end(), device) > 0;
  };
  for (std::size_t index = 0; index < grids.size(); ++index) {
    std::erase_if(grids[index].at("device").values, [&](const Param& device) {
      return !offers(written[index], device) &&
             std::any_of(written.begin(), written.end(),
                         [&](const Grid& other) { return offers(other, device); });
    });
  }
}

}  // namespace

std::vector<std::string> split_values(std::string_view text, bool commas_split) {
  std::vector<std::string> values(1);
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("\\,")) {
      values.back() += text[++at];
    } else if (text[at] == ',' && commas_split) {
      values.emplace_back();
    } else {
      values.back() += text[at];
    }
  }
  return values;
}

InputError too_much_text(const std::string& source) {
  return InputError(
      fmt::format("{}: its cases hold over {} MiB of text, which is the limit; "
                  "shorten the sweep, or move data to files",
                  source, most_plan_bytes >> 20));
}

Settings read_settings(const PlanOptions& options) {
  Settings settings{.full = options.full};
  for (const std::string& typed : options.settings) add_setting(settings.by_key, typed, false);
  for (const std::string& typed : options.other_side_settings) {
    // A bare key serves as well as the other side's whole setting.
    add_setting(settings.other_side, typed.find('=') == std::string::npos ? typed + "=" : typed,
                true);
  }
  for (const std::string& typed : options.side_settings) add_setting(settings.by_key, typed, true);
  for (const auto& [key, setting] : settings.by_key) {
    if (setting.of_side) settings.other_side.erase(key);
  }
  return settings;
}

void check_setting_keys(const Settings& settings, const std::vector<ScenarioFile>& scenarios) {
  std::set<std::string> known;
  for (const ScenarioFile& scenario : scenarios) {
    known.insert(scenario.declared.begin(), scenario.declared.end());
  }
  for (const auto& [key, setting] : settings.by_key) {
    if (known.contains(key) || key.starts_with(variable_prefix)) continue;
    const std::vector<std::string> choices(known.begin(), known.end());
    std::string remedy = suggest(key, choices);
    if (known.empty()) remedy = "declare it under \"params\"";
    const bool is_capitals = key.find_first_of("abcdefghijklmnopqrstuvwxyz") == std::string::npos;
    if (is_capitals && key.size() > 2 && closest_choice(key, choices) == nullptr) {
      remedy = fmt::format("to set a variable, write env.{}=...", key);
    }
    const std::string lack =
        scenarios.size() == 1 ? scenarios[0].source + " has no" : "no chosen scenario has a";
    throw InputError(fmt::format("{}: {} parameter \"{}\"; {}", setting.place, lack, key, remedy));
  }
}

SettledSweep settled_sweep(const ScenarioFile& scenario, const Settings& settings,
                           std::size_t room) {
  const bool replaced = settings.full && scenario.full_replaces_grids;
  const std::vector<Grid>& written = replaced ? scenario.full_grids : scenario.grids;
  Grid over = set_axes(scenario, settings);
  if (settings.full && !replaced) {
    over.insert(scenario.full_grids[0].begin(), scenario.full_grids[0].end());
  }
  const Grid under = replaced ? common_axes(scenario.grids) : Grid{};

  SettledSweep sweep{.grids = layered(scenario, over, written, under, room)};
  sweep.id_keys = swept_keys(sweep.grids);
  for (const auto& entry : settings.other_side) sweep.id_keys.erase(entry.first);

  const auto device = settings.by_key.find("device");
  if (scenario.kernel != nullptr && scenario.declared.contains("device") &&
      device != settings.by_key.end() && !device->second.of_side &&
      !settings.other_side.contains("device")) {
    keep_device_grids(sweep.grids, written);
  }
  return sweep;
}

}  // namespace slowdiff
