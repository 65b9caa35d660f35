#include <fmt/core.h>

#include "reports/render/outline/outline.hpp"
#include "reports/render/outline/wording.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t short_hash = 10;
constexpr std::size_t subject_width = 50;

}  // namespace

Outline opening_of(const Bisection& bisection, std::size_t width) {
  Outline outline{
      {bisection.of_environments ? "No difference can be named" : "No commit can be named",
       Tone::warning}};
  std::vector<std::string> keys;
  for (const Change& culprit : bisection.culprits) {
    keys.push_back(culprit.key);
    outline.headline = {"Slowed by: " + join(keys, " with "), Tone::bad};
    outline.summary.push_back({culprit.key + ": " + describe_change(culprit), Tone::strong});
  }
  if (bisection.commit) {
    outline.headline = {"First slow commit: " + *bisection.commit, Tone::bad};
    if (!bisection.subject.empty()) outline.summary.push_back({bisection.subject, Tone::strong});
  }
  if (!bisection.reason.empty()) outline.summary.push_back({bisection.reason, Tone::warning});
  for (const std::string& candidate : bisection.candidates) {
    outline.summary.push_back({candidate, Tone::quiet, "candidate"});
  }
  if (bisection.diff.cases.empty()) return outline;
  const Outline diff = opening_of(bisection.diff, width);
  outline.summary.push_back(diff.headline);
  outline.summary.insert(outline.summary.end(), diff.summary.begin(), diff.summary.end());
  return outline;
}

Section steps_section(const Bisection& bisection) {
  Table table{{{"commit"},
               {"outcome"},
               {"change", Align::right},
               {bisection.of_environments ? "taken from the head" : "subject"}}};
  for (const BisectStep& step : bisection.steps) {
    const Tone tone = step.outcome == "slow"   ? Tone::bad
                      : step.outcome == "good" ? Tone::good
                                               : Tone::warning;
    Row& row = table.rows.emplace_back(Row{{{step.commit.substr(0, short_hash)},
                                            {step.outcome, tone},
                                            {format_ratio(step.ratio)},
                                            {shorten(printable(step.subject), subject_width)}}});
    if (!step.reason.empty()) row.details.push_back({step.reason, Tone::quiet});
  }
  if (bisection.of_environments) {
    table.columns.erase(table.columns.begin());
    for (Row& row : table.rows) row.cells.erase(row.cells.begin());
  }
  return {fmt::format("Steps against the good end ({})", table.rows.size()),
          Tone::strong,
          {},
          {std::move(table)},
          bisection.names_a_cause()};
}

Outline outline_of(const Bisection& bisection, std::size_t width) {
  Outline outline = opening_of(bisection, width);
  outline.add(steps_section(bisection));
  add_cases(outline, bisection.diff);
  return outline;
}

}  // namespace slowdiff
