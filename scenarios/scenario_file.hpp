#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "scenarios/builtins.hpp"
#include "scenarios/scenario.hpp"
#include "scenarios/sweep.hpp"
#include "support/value.hpp"

namespace slowdiff {

// Text that may hold `{name}`, and where it was written: `sort.json:4: "cwd"`.
struct Template {
  std::string text, place;
};

// A string to split or give to the shell, or else a list of words.
struct CommandTemplate {
  std::vector<Template> words;
  bool is_string = false;
};

struct PythonTemplate {
  Template interpreter{"python3"}, setup, stmt;
};

// A scenario as it was written: checked, but not yet swept.
struct ScenarioFile {
  std::string source;  // how errors name it
  std::string folder;
  std::string name;

  // Exactly one of these is set.
  const Kernel* kernel = nullptr;
  CommandTemplate command;
  std::optional<PythonTemplate> python;
  std::optional<Template> plugin;

  std::vector<Grid> grids{Grid{}}, full_grids{Grid{}};
  bool full_replaces_grids = false;  // "full" is a list
  std::set<std::string> declared;    // the keys of every grid, and all of a kernel's

  Template cwd{"."};
  std::map<std::string, Template> env;
  CommandTemplate before, before_each, after;
  CasePlan shared;  // the threshold, limits, warm-up and flush_l2 of every case
};

// "sort" for "bench/sort.json".
std::string scenario_name_of(const std::string& path);

// `default_name` serves where the file gives none.
ScenarioFile read_scenario(const Value& document, const std::string& source,
                           const std::string& default_name);

// Throws InputError, which starts with `place`, unless `key` can be written in ids and after --set.
void check_parameter_name(const std::string& key, const std::string& place);

}  // namespace slowdiff
