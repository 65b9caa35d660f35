#include "scenarios/plan.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "scenarios/case_builder.hpp"
#include "scenarios/command_text.hpp"
#include "scenarios/limits.hpp"
#include "support/error.hpp"
#include "support/json_text.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

ScenarioFile load_json(const Value& document, const std::string& path) {
  ScenarioFile scenario = read_scenario(document, path, scenario_name_of(path));
  scenario.folder = folder_of(path);
  return scenario;
}

ScenarioFile load(const std::string& source) {
  if (kernel_catalogue().contains(source)) {
    return load_json(parse_json(kernel_catalogue().at(source).sweep, source), source);
  }
  if (source != "-" && source.find_first_of("./") == std::string::npos &&
      access(source.c_str(), F_OK) != 0) {
    const bool has_file = access((source + ".json").c_str(), F_OK) == 0;
    throw InputError(fmt::format(
        "\"{}\" is neither a built-in scenario nor a file; {}\n"
        "To measure a program, put it after two dashes: -- {} ...",
        source, suggest(source, has_file ? std::vector{source + ".json"} : builtin_names()),
        source));
  }
  return load_json(read_json_file(source), source);
}

// Collects cases, keeping their ids unique and their size within the limits.
class Planner {
 public:
  Planner(const Settings& settings, const PlanOptions& options)
      : settings_(settings), relocation_(options.relocation) {}

  std::vector<CasePlan> plan(const std::vector<ScenarioFile>& scenarios) {
    check_setting_keys(settings_, scenarios);
    for (const ScenarioFile& scenario : scenarios) add(scenario);
    return std::move(cases_);
  }

 private:
  void add(const ScenarioFile& scenario) {
    const SettledSweep sweep = settled_sweep(scenario, settings_, most_cases - cases_.size());
    const Places places(scenario.folder, relocation_);
    std::set<std::string> seen;
    for (const Grid& grid : sweep.grids) {
      const auto count = static_cast<std::size_t>(count_points(grid));
      for (std::size_t index = 0; index < count; ++index) {
        Params point = point_at(grid, index);
        const std::string id = case_id(scenario.name, point, sweep.id_keys);
        if (scenario.kernel != nullptr) scenario.kernel->add_defaults(point);
        if (!seen.insert(fingerprint(point, scenario)).second) continue;
        claim(id, scenario);
        cases_.push_back(build_case(scenario, settings_, places, std::move(point)));
        cases_.back().id = id;
        charge(weight_in_bytes(cases_.back()), scenario);
      }
    }
  }

  std::string fingerprint(const Params& point, const ScenarioFile& scenario) {
    std::string text;
    for (const auto& [key, param] : point) text += key + '=' + param.text + '\0';
    charge(text.size(), scenario);
    return text;
  }

  void charge(std::size_t bytes, const ScenarioFile& scenario) {
    if ((bytes_ += bytes) > most_plan_bytes) throw too_much_text(scenario.source);
  }

  void claim(const std::string& id, const ScenarioFile& scenario) {
    const auto [owner, is_new] = owners_.emplace(id, &scenario);
    if (is_new) return;
    if (owner->second != &scenario) {
      throw InputError(fmt::format("{} and {} both have the case \"{}\"; give one another \"name\"",
                                   owner->second->source, scenario.source, id));
    }
    for (const auto& key : swept_keys(settled_sweep(scenario, settings_, most_cases).grids)) {
      if (!settings_.other_side.contains(key)) continue;
      throw InputError(
          fmt::format("{}: \"{}\" is swept, but only one side pins it; give it a "
                      "value with both --base and --head",
                      scenario.source, key));
    }
    throw InputError(
        fmt::format("{}: two cases have the id \"{}\"; take the commas out of their "
                    "values",
                    scenario.source, id));
  }

  const Settings& settings_;
  std::optional<Relocation> relocation_;
  std::vector<CasePlan> cases_;
  std::map<std::string, const ScenarioFile*> owners_;
  std::size_t bytes_ = 0;
};

// What is typed on the command line has every parameter that is set there.
// `text` is all that can read one. A side's parameter that it never reads would compare a thing
// with itself.
ScenarioFile typed_scenario(const std::string& source, const std::string& name,
                            const std::string& text, const Settings& settings) {
  if (name.empty()) throw InputError("--name is empty; give it a value, or leave it out");
  for (const auto& [key, setting] : settings.by_key) {
    if (!setting.of_side || key.starts_with(variable_prefix)) continue;
    if (text.find("{" + key + "}") != std::string::npos) continue;
    throw InputError(
        fmt::format("{0}: {1} has no {{{2}}}; add it, or set a variable with env.{2}=...",
                    setting.place, source, key));
  }
  ScenarioFile scenario{.source = source, .folder = current_folder(), .name = name};
  for (const auto* side : {&settings.by_key, &settings.other_side}) {
    for (const auto& entry : *side) scenario.declared.insert(entry.first);
  }
  return scenario;
}

}  // namespace

std::vector<CasePlan> plan_scenarios(const std::vector<std::string>& sources,
                                     const PlanOptions& options) {
  const Settings settings = read_settings(options);
  std::vector<ScenarioFile> scenarios;
  std::set<std::string> loaded;
  for (const std::string& source : sources.empty() ? builtin_names() : sources) {
    if (loaded.insert(source).second) scenarios.push_back(load(source));
  }
  return Planner(settings, options).plan(scenarios);
}

std::vector<CasePlan> plan_files(const std::vector<ScenarioFile>& scenarios,
                                 const PlanOptions& options) {
  const Settings settings = read_settings(options);
  return Planner(settings, options).plan(scenarios);
}

std::vector<CasePlan> plan_json(const Value& document, const std::string& path,
                                const PlanOptions& options) {
  const Settings settings = read_settings(options);
  return Planner(settings, options).plan({load_json(document, path)});
}

std::vector<CasePlan> plan_command(const std::vector<std::string>& words,
                                   const std::optional<std::string>& name,
                                   const PlanOptions& options) {
  if (words.empty()) throw InputError("no command follows --; name a program to measure");
  const Settings settings = read_settings(options);
  const std::string line = words.size() == 1 ? words[0] : command_line(words);
  if (line.empty()) throw InputError("the command is empty; name a program to measure");
  ScenarioFile scenario = typed_scenario("the command", name.value_or(line), line, settings);
  // Under --git it may be one that only the build makes.
  const std::string in_checkout = Places(scenario.folder, options.relocation).file(line, true);
  const bool names_program = contains(line, "/") && (access(line.c_str(), X_OK) == 0 ||
                                                     access(in_checkout.c_str(), X_OK) == 0);
  scenario.command.is_string = words.size() == 1 && !names_program;
  for (const std::string& word : words) scenario.command.words.push_back({word, scenario.source});
  return Planner(settings, options).plan({scenario});
}

std::vector<CasePlan> plan_statement(const TypedStatement& statement,
                                     const std::optional<std::string>& name,
                                     const PlanOptions& options) {
  const std::string code(trim(statement.code));
  if (code.empty()) throw InputError("--stmt is empty; give it the Python code to time");
  Settings settings = read_settings(options);
  if (statement.interpreter) {
    settings.by_key.emplace("python", Setting{.axis = {.values = {Param{*statement.interpreter}}},
                                              .place = "--python " + *statement.interpreter});
  }
  const PythonTemplate python{.interpreter = {"{python}", "--python"},
                              .setup = {statement.setup, "--setup"},
                              .stmt = {statement.code, "--stmt"}};
  ScenarioFile scenario =
      typed_scenario("the statement", name.value_or(replaced(code, "\n", "; ")),
                     python.interpreter.text + statement.setup + statement.code, settings);
  scenario.python = python;
  scenario.declared.insert("python");
  scenario.grids[0]["python"].values = {Param{PythonTemplate().interpreter.text}};
  return Planner(settings, options).plan({scenario});
}

Argv command_argv(const std::string& command) {
  try {
    const std::optional<Argv> words = split_command(command, {});
    if (words && words->empty()) throw InputError("it is empty; name a program");
    return words ? *words : shell_command(command, {});
  } catch (const InputError& error) {
    throw InputError(fmt::format("the command \"{}\": {}", command, error.what()));
  }
}

}  // namespace slowdiff
