#include "reports/compare/history.hpp"

#include <algorithm>

#include "app/cli/command.hpp"
#include "app/cli/metric_check.hpp"
#include "app/cli/output.hpp"
#include "app/cli/planning.hpp"
#include "app/device_code/tool_formats.hpp"
#include "reports/compare/exact_verdict.hpp"
#include "reports/import/gpu_numbering.hpp"
#include "reports/import/result_folder.hpp"
#include "support/error.hpp"

namespace slowdiff {
namespace {

std::optional<RunSeries::Order> order_of(const Options& options) {
  if (!options.order) return std::nullopt;
  if (options.order == "given") return RunSeries::Order::given;
  if (options.order == "date") return RunSeries::Order::date;
  throw InputError("--order " + *options.order + ": " + suggest(*options.order, {"given", "date"}));
}

ExitCode history(const Options& options) {
  if (options.operands.empty()) {
    throw InputError("history takes files, oldest first, as in: slowdiff history runs/*.json");
  }
  const Output output(options);
  const FailOn fail_on = parse_fail_on(options.fail_on);
  const CompareOptions compare = compare_options(options);
  Environment previous;
  bool any_case = false;
  RunSeries runs(options.operands, order_of(options), all_import_formats());
  std::optional<RunSeries::Run> run = runs.next();
  HistoryBuilder builder(run ? suited_to(run->report, compare) : compare);
  for (; run; run.reset(), run = runs.next()) {
    auto& [file, report] = *run;
    number_gpus_like(previous, report);
    std::erase_if(report.cases,
                  [&](const Case& one) { return !matches_filters(one.id, options.filters); });
    any_case = any_case || !report.cases.empty();
    builder.match_masks(report);
    builder.add(report, file);
    previous = std::move(report.environment);
  }
  if (!any_case && !options.filters.empty()) {
    throw InputError("--filter " + options.filters.front() +
                     ": no case matches; leave it out to see them");
  }
  History result = std::move(builder).finish();
  runs.add_notes(result.notes);
  check_better(options, std::ranges::any_of(result.cases, [](const CaseHistory& one) {
                 return one.metric.has_value();
               }));
  const GateResult verdict = gate(result, fail_on);
  return output.emit(std::move(result), verdict);
}

}  // namespace

Command history_command() {
  return {.name = "history",
          .summary = "find the steps and slow creep in stored files, oldest first",
          .forms = {"FILE..."},
          .options = {"--format", "-o", "--filter", "--threshold", "--metric", "--better",
                      "--fail-on", "--order"},
          .examples = {{"Exits 1 for a slowdown that began in the last five runs and held for two",
                        "slowdiff history nightly/*.json"},
                       {"Draw the history of peak memory",
                        "slowdiff history nightly/*.json --metric memory -o memory.html"}},
          .run = history};
}

}  // namespace slowdiff
