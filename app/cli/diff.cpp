#include <fmt/core.h>

#include <algorithm>

#include "app/cli/command.hpp"
#include "app/cli/metric_check.hpp"
#include "app/cli/output.hpp"
#include "app/cli/planning.hpp"
#include "reports/import/gpu_numbering.hpp"
#include "reports/import/read_document.hpp"
#include "reports/model/masked_ids.hpp"
#include "support/error.hpp"

namespace slowdiff {
namespace {

// The reports are freed before the output is made, which halves the peak of memory.
Diff compare_files(const Options& options) {
  CompareOptions compare = compare_options(options);
  compare.base_name = options.operands[0];
  compare.head_name = options.operands[1];

  Report base = read_report(compare.base_name);
  Report head = read_report(compare.head_name);
  match_masks(base, head);
  number_gpus_like(head.environment, base);
  for (Report* report : {&base, &head}) {
    std::erase_if(report->cases,
                  [&](const Case& one) { return !matches_filters(one.id, options.filters); });
  }
  if (!options.filters.empty() && base.cases.empty() && head.cases.empty()) {
    throw InputError(fmt::format("--filter {}: no case matches; slowdiff show {} lists them",
                                 options.filters.front(), compare.head_name));
  }

  return compare_reports(base, head, compare);
}

ExitCode diff(const Options& options) {
  if (options.operands.size() != 2) {
    throw InputError("diff takes two files, as in: slowdiff diff base.json head.json");
  }
  const Output output(options);
  const FailOn fail_on = parse_fail_on(options.fail_on);
  Diff result = compare_files(options);
  check_better(options, std::ranges::any_of(result.cases, [](const CaseDiff& one) {
                 return one.metric.has_value();
               }));
  const GateResult verdict = gate(result, fail_on);
  return output.emit(std::move(result), verdict);
}

}  // namespace

Command diff_command() {
  return {
      .name = "diff",
      .summary = "compare two stored files or folders, ours or imported",
      .forms = {"BASE HEAD"},
      .options = {"--format", "-o", "--filter", "--threshold", "--metric", "--better", "--fail-on"},
      .examples = {{"Compare two reports; exits 1 if the second is slower",
                    "slowdiff diff base.json head.json"},
                   {"Gate a Google Benchmark rate, and write a pull-request comment",
                    "slowdiff diff a.json b.json --metric items_per_second -o comment.md"}},
      .run = diff};
}

}  // namespace slowdiff
