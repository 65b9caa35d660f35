#include "app/cli/stored_pair.hpp"

#include <fmt/core.h>

#include "app/device_code/code_changes.hpp"
#include "reports/import/gpu_numbering.hpp"
#include "reports/model/masked_ids.hpp"
#include "scenarios/selection.hpp"
#include "support/error.hpp"

namespace slowdiff {

Diff compare_stored(Report base, Report head, const Options& options,
                    const CompareOptions& compare) {
  match_masks(base, head);
  number_gpus_like(head.environment, base);
  for (Report* report : {&base, &head}) {
    std::erase_if(report->cases,
                  [&](const Case& one) { return !matches_filters(one.id, options.filters); });
  }
  if (!options.filters.empty() && base.cases.empty() && head.cases.empty()) {
    throw InputError(fmt::format("--filter {}: no case matches; slowdiff show {} lists them",
                                 options.filters.front(),
                                 options.command ? options.command->front() : compare.head_name));
  }
  if (!options.no_explain) add_code_changes(base, head, !options.no_source);
  return compare_reports(base, head, compare);
}

}  // namespace slowdiff
