#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "scenarios/plan.hpp"
#include "scenarios/scenario_file.hpp"
#include "scenarios/sweep.hpp"
#include "support/error.hpp"

namespace slowdiff {

struct Setting {
  Axis axis;
  std::string place;     // "--set n=30"
  bool of_side = false;  // from --base or --head
};

// What the command line says about parameters. A key "env.NAME" sets a variable.
struct Settings {
  std::map<std::string, Setting> by_key;
  std::map<std::string, Setting> other_side;  // only the keys that this side does not pin
  bool full = false;
};

inline constexpr std::string_view variable_prefix = "env.";

Settings read_settings(const PlanOptions& options);

// Refuses a key that none of the scenarios has.
void check_setting_keys(const Settings& settings, const std::vector<ScenarioFile>& scenarios);

// The refusal of a sweep that would take more than most_plan_bytes.
InputError too_much_text(const std::string& source);

struct SettledSweep {
  std::vector<Grid> grids;
  std::set<std::string> id_keys;
};

// A scenario's grids after --full and the settings. Refuses more than `room` cases.
SettledSweep settled_sweep(const ScenarioFile& scenario, const Settings& settings,
                           std::size_t room);

// The values of "a,b", in which "\," is a comma.
std::vector<std::string> split_values(std::string_view text, bool commas_split);

}  // namespace slowdiff
