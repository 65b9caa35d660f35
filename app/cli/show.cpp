#include <fmt/core.h>

#include "app/cli/command.hpp"
#include "app/cli/output.hpp"
#include "app/device_code/tool_formats.hpp"
#include "reports/findings/report/report_findings.hpp"
#include "reports/import/importer.hpp"
#include "reports/import/read_document.hpp"
#include "scenarios/selection.hpp"
#include "support/error.hpp"

namespace slowdiff {
namespace {

template <typename Cases>
void keep_matching(Cases& cases, const Options& options) {
  std::erase_if(cases, [&](const auto& one) { return !matches_filters(one.id, options.filters); });
  if (cases.empty() && !options.filters.empty()) {
    throw InputError(fmt::format("--filter {}: no case of {} matches; leave it out to see them",
                                 options.filters.front(), options.operands.front()));
  }
}

ExitCode show(const Options& options) {
  if (options.operands.size() != 1) {
    throw InputError("show takes one file, as in: slowdiff show report.json");
  }
  const Output output(options);
  Document document = read_document(options.operands.front(), all_import_formats());
  if (auto* diff = std::get_if<Diff>(&document)) keep_matching(diff->cases, options);
  if (auto* history = std::get_if<History>(&document)) keep_matching(history->cases, options);
  if (auto* report = std::get_if<Report>(&document)) {
    keep_matching(report->cases, options);
    note_thin_data(*report);
    if (report->findings.empty() || !options.filters.empty()) {
      report->findings = report_findings(*report);
    }
  }
  return output.emit(std::move(document));
}

}  // namespace

Command show_command() {
  return {
      .name = "show",
      .summary = "print or convert any file that slowdiff writes or imports",
      .forms = {"FILE"},
      .options = {"--format", "-o", "--filter"},
      .examples = {{"Look at a stored report", "slowdiff show base.json"},
                   {"Turn a PyTorch trace into a page", "slowdiff show trace.json.gz -o t.html"}},
      .run = show};
}

}  // namespace slowdiff
