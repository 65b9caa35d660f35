#include <algorithm>

#include "app/cli/accepting.hpp"
#include "app/cli/command.hpp"
#include "app/cli/metric_check.hpp"
#include "app/cli/output.hpp"
#include "app/cli/planning.hpp"
#include "app/cli/stored_pair.hpp"
#include "app/device_code/tool_formats.hpp"
#include "reports/import/read_document.hpp"
#include "support/error.hpp"

namespace slowdiff {
namespace {

// The reports are freed before the output is made, which halves the peak of memory.
Diff compare_files(const Options& options) {
  CompareOptions compare = compare_options(options);
  compare.base_name = options.operands[0];
  compare.head_name = options.operands[1];

  Report base = read_report(compare.base_name, all_import_formats());
  return compare_stored(std::move(base), read_report(compare.head_name, all_import_formats()),
                        options, compare);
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
  accept_matching(options.accepted, result);
  const GateResult verdict = gate(result, fail_on);
  return output.emit(std::move(result), verdict);
}

}  // namespace

Command diff_command() {
  return {.name = "diff",
          .summary = "compare two stored files or folders, ours or imported",
          .forms = {"BASE HEAD"},
          .options = {"--format", "-o", "--filter", "--threshold", "--metric", "--better",
                      "--fail-on", "--accept", "--no-source"},
          .examples = {{"Compare two reports; exits 1 if the second is slower",
                        "slowdiff diff base.json head.json"},
                       {"Gate a Google Benchmark rate, and write a pull-request comment",
                        "slowdiff diff a.json b.json --metric items_per_second -o comment.md"},
                       {"Two builds of CUDA kernels, with no GPU; exits 1 for more spills",
                        "slowdiff diff old/libkernels.so new/libkernels.so"}},
          .run = diff};
}

}  // namespace slowdiff
