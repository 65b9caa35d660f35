#include "reports/findings/report/report_findings.hpp"

#include "reports/findings/report/sweeps.hpp"

namespace slowdiff {

std::vector<Finding> report_findings(const Report& report) {
  std::vector<Finding> findings, scalings;
  const auto add = [&](std::vector<Finding> more) {
    for (Finding& finding : more) findings.push_back(std::move(finding));
  };

  const std::vector<Sweep> sweeps = find_sweeps(report);
  for (const Sweep& sweep : sweeps) {
    std::vector<Finding> cliffs = find_cliffs(sweep);
    // One curve cannot describe both sides of a cliff.
    auto scaling = cliffs.empty() ? find_scaling(sweep) : std::nullopt;
    if (scaling) scalings.push_back(std::move(*scaling));
    add(std::move(cliffs));
  }
  add(find_crossovers(sweeps));
  add(std::move(scalings));
  add(find_in_cases(report));
  return findings;
}

}  // namespace slowdiff
