#include "app/cli/command.hpp"
#include "app/cli/output.hpp"
#include "app/cli/planning.hpp"
#include "app/cli/working_copy.hpp"
#include "app/engine/record.hpp"
#include "scenarios/selection.hpp"
#include "support/json_text.hpp"
#include "support/strings.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

Value cases_json(const std::vector<CasePlan>& plans) {
  Value cases = Value::array();
  for (const CasePlan& plan : plans) {
    Value params = Value::object();
    for (const auto& [key, param] : shown_params(plan)) {
      params.set(key, param.number ? Value(*param.number) : Value(param.text));
    }
    Value one = Value::object();
    one.set("id", plan.id).set("scenario", shown_scenario(plan)).set("params", std::move(params));
    cases.push(std::move(one));
  }
  Value list = Value::object();
  list.set("format", "slowdiff.list").set("version", 1).set("cases", std::move(cases));
  return list;
}

// Returns whether listing a suite met any.
bool say_failures(const std::vector<CasePlan>& plans) {
  bool any = false;
  for (const CasePlan& plan : plans) {
    const auto ending = ending_from_listing(plan);
    if (!ending || ending->status != Status::failed) continue;
    complain(join({plan.id + ": " + ending->reason, ending->stderr_tail}, "\n"));
    any = true;
  }
  return any;
}

ExitCode list(const Options& options) {
  const bool needs_json = wants_json(options, "list") || !options.outputs.empty();
  const Options built = with_built_project(options);
  const std::vector<CasePlan> plans = plan_cases(built).cases;
  // One id a line and nothing else, for grep and for shell loops.
  std::string ids;
  for (const CasePlan& plan : plans) ids += printable(plan.id) + "\n";
  emit_plain(options, ids, needs_json ? write_json(cases_json(plans)) : "");
  return say_failures(plans) ? ExitCode::case_failed : ExitCode::fine;
}

}  // namespace

Command list_command() {
  return {.name = "list",
          .summary = "check scenarios, and list their cases",
          .forms = {"[SCENARIO...]     none: slowdiff.json's, or every built-in",
                    "-- COMMAND [ARG...]"},
          .options = {"--format", "-o", "--set", "--filter", "--shard", "--device", "--full",
                      "--timeout", "--suite", "--stmt", "--setup", "--python", "--no-project"},
          .examples = {{"Check a scenario of your own", "slowdiff list sort.json"},
                       {"A built-in's cases, with their parameters",
                        "slowdiff list gesv --full --format json"},
                       {"The benchmarks of a suite", "slowdiff list -- ./bench"}},
          .takes_command = true,
          .run = list};
}

}  // namespace slowdiff
