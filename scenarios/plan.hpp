#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scenarios/scenario.hpp"
#include "support/value.hpp"

namespace slowdiff {

// Every function here throws InputError, naming the file, line, key or option, and the remedy.

// Under --git, paths that lie in `from` stand for the same place in `to`.
struct Relocation {
  std::string from, to;
};

struct PlanOptions {
  std::vector<std::string> settings;  // each "K=V[,V...]", as typed after --set
  // Each "K=V", as typed after --base or --head. They override `settings` and pin the parameter.
  std::vector<std::string> side_settings;
  // Parameters that only the other side of a pair pins. Ids leave them out on this side too.
  std::vector<std::string> other_side_settings;
  bool full = false;
  std::optional<Relocation> relocation;
};

std::vector<std::string> builtin_names();

// `sources` are built-in names or files; none means every built-in. Ids are unique.
std::vector<CasePlan> plan_scenarios(const std::vector<std::string>& sources,
                                     const PlanOptions& options);

struct ScenarioFile;
std::vector<CasePlan> plan_files(const std::vector<ScenarioFile>& scenarios,
                                 const PlanOptions& options);

// A scenario that is parsed already. `path` names it in errors, and anchors its own paths.
std::vector<CasePlan> plan_json(const Value& document, const std::string& path,
                                const PlanOptions& options);

// A command from the command line, run in the current folder. One word is read like a scenario's
// command string. Settings declare parameters for it. `name` defaults to the command line.
std::vector<CasePlan> plan_command(const std::vector<std::string>& words,
                                   const std::optional<std::string>& name,
                                   const PlanOptions& options);

struct TypedStatement {
  std::string code, setup;
  std::optional<std::string> interpreter;
};

// Python from the command line, run in the current folder. `python` is a parameter, and settings
// declare others. `name` defaults to the code.
std::vector<CasePlan> plan_statement(const TypedStatement& statement,
                                     const std::optional<std::string>& name,
                                     const PlanOptions& options);

// A command string, such as that of --build, as a program and its arguments.
Argv command_argv(const std::string& command);

// `what` names the option or key in errors.
Warmup parse_warmup(const std::string& text, const std::string& what);
StepMarks parse_steps(const std::string& text, const std::string& what);
double parse_duration(const std::string& text, const std::string& what);
double parse_threshold(const std::string& text, const std::string& what);

}  // namespace slowdiff
